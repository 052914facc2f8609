// What a job demands of its table, and how one is made that meets it.
#pragma once

#include "common/hbase/connection.hpp"

namespace penstock::hbase {

/// Whether the table and the job's families exist.
Result<> check_present(const std::optional<Table>& table, const HBaseSinkSettings& settings);
/// Whether a late write can do no harm in those families that exist, and the table is enabled.
Result<> check_fit(const Table& table, const HBaseSinkSettings& settings);

/// Both.
Result<> check_usable(const std::optional<Table>& table, const HBaseSinkSettings& settings);

/// For a table that the job has written to.
std::unexpected<Error> fail_for_lost_table(const HBaseSinkSettings& settings);

/// Creates the namespace, the table and the families, as far as `table` lacks them.
Result<> create_missing(Connection& connection, const std::optional<Table>& table, const HBaseSinkSettings& settings);

}  // namespace penstock::hbase
