// A job file, checked and with its variables resolved. It holds secrets, so it is never sent or stored.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/base/iso_time.hpp"
#include "common/base/time.hpp"
#include "common/job/file_sink.hpp"
#include "common/job/hbase_sink.hpp"
#include "common/job/start.hpp"
#include "common/model/messages.hpp"
#include "common/model/schema.hpp"

namespace penstock {

using KafkaProperties = std::map<std::string, std::string>;

struct KafkaSettings {
  std::string brokers;
  KafkaProperties properties;
};

enum class SourceFormat : std::uint8_t { json, text };
enum class TimeUnit : std::uint8_t { s, ms, us, ns };
enum class UnknownFields : std::uint8_t { ignore, keep, reject };

struct SourceSettings {
  KafkaSettings kafka;
  std::vector<std::string> topics;
  std::string topic_pattern;
  Start start;
  SourceFormat format = SourceFormat::json;
  /// The columns of a record's value.
  Schema schema;
  TimeUnit timestamp_unit = TimeUnit::ms;
  UnknownFields unknown_fields = UnknownFields::ignore;
  /// A share, from 0 to 1.
  double max_bad = 0.5;
  /// For times written without an offset.
  std::optional<Zone> zone;
};

struct StateSettings {
  KafkaSettings kafka;
  /// The prefix and the job's name. Every topic, group and transaction of the job is named after it.
  std::string name;
  Duration history = 30 * 24h;
};

struct TriggerSettings {
  Duration interval{};
  std::optional<Offset> max_offsets;
  /// The sink's cap, which is kept by spacing epochs.
  std::optional<std::int64_t> records_per_second;
};

struct TransformSettings {
  /// The source's schema, then `_rest` if unknown fields are kept, then the record columns that the job names.
  Schema input;
  /// What the sink is given: the selected columns, then any that only its templates name.
  Schema output;
  /// For each output column, its place in the input.
  std::vector<int> sources;
  int selected_count = 0;
};

struct Job {
  JobFile file;
  /// Of all settings but addresses and credentials, which may differ from host to host.
  std::string digest;
  std::string name;
  SourceSettings source;
  StateSettings state;
  TriggerSettings trigger;
  TransformSettings transform;
  std::variant<FileSinkSettings, HBaseSinkSettings> sink;
  std::string sink_digest;
  std::string sink_as_written;
};

/// Resolves variables from this process's environment. A mistake is reported with its file, line and key.
Result<Job> parse_job(const JobFile& file);
Result<Job> load_job(const std::filesystem::path& path);

}  // namespace penstock
