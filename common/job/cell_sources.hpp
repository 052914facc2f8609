// Reads the `columns` and `family` of an HBase sink.
#pragma once

#include "common/job/job.hpp"
#include "common/job/settings.hpp"

namespace penstock {

/// Sets `families`, `cells` and `encoding`. Adds the columns that are named to the sink's.
Result<> read_cell_sources(const Setting& sink, TransformSettings& columns, HBaseSinkSettings& settings);

}  // namespace penstock
