// Reads the larger tables of a job file.
#pragma once

#include "common/job/job.hpp"
#include "common/job/settings.hpp"

namespace penstock {

/// `sink_timezone` serves where the source names no zone.
Result<SourceSettings> read_source(const Setting& source, const Setting& sink_timezone);

/// Reads `path`, and the settings of its store.
Result<Location> read_location(const Setting& sink);

/// Adds the columns that `partition_by` names to the sink's.
Result<FileSinkSettings> read_file_sink(const Setting& sink, TransformSettings& columns);

/// Likewise, those that `row_key`, `columns` and `delete_when` name.
Result<HBaseSinkSettings> read_hbase_sink(const Setting& sink, const SourceSettings& source,
                                          TransformSettings& columns);

/// As Kafka allows for a topic.
bool is_kafka_name(std::string_view name);

}  // namespace penstock
