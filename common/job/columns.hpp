// Works out which columns a job reads and which its sink is given, from the names that the job file uses.
#pragma once

#include <string_view>

#include "common/job/job.hpp"

namespace penstock {

/// Starts with nothing selected.
TransformSettings columns_of(const SourceSettings& source);

/// Adds `*`, `name` or `name AS alias` to the selection. All of these come before any `sink_column`.
Result<> select(TransformSettings& columns, std::string_view item);

/// The place in the output of a column that a sink's template names. It need not be selected.
Result<int> sink_column(TransformSettings& columns, std::string_view name);

}  // namespace penstock
