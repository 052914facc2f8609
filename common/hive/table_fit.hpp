// Whether an existing table would read a job's files as they are meant.
#pragma once

#include "common/hive/table.hpp"

namespace penstock::hive {

/// Returns the columns of `wanted` that `found` lacks, and can be given. Fails with every difference, of which a column
/// that only `found` has is none with `may_have_more`.
Result<std::vector<Column>> check_fit(const Table& found, const Table& wanted, const FileSinkSettings& sink,
                                      bool may_have_more);

}  // namespace penstock::hive
