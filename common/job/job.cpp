#include "common/job/job.hpp"

#include <cctype>

#include "common/base/file.hpp"
#include "common/base/text.hpp"
#include "common/base/units.hpp"
#include "common/job/columns.hpp"
#include "common/job/kafka_settings.hpp"
#include "common/job/sections.hpp"

namespace penstock {
namespace {

/// It becomes part of topic and file names, and readers hide a file whose name starts with `_` or `.`.
Result<std::string> check_name(std::string_view name) {
  if (is_kafka_name(name) && name.size() <= 100 && std::isalnum(name[0]) != 0) return std::string(name);
  return fail(Cure::fix_input, "expected up to 100 letters, digits, '.', '_' or '-', starting with a letter or digit");
}

Result<StateSettings> read_state(const Setting& state, const Setting& source, const std::string& job_name) {
  TRY(state.allow_only({"brokers", "kafka", "prefix", "history"}));
  // The source's credentials never go to another cluster.
  const Setting& brokers_from = state["brokers"] ? state : source;
  const Setting& properties_from = state["kafka"] ? state : brokers_from;
  StateSettings settings{.kafka = TRY(read_kafka_settings(brokers_from["brokers"], properties_from["kafka"]))};
  const std::string prefix = state["prefix"] ? TRY(state["prefix"].text()) : "";
  if (!prefix.empty() && (!is_kafka_name(prefix) || prefix.size() > 100)) {
    return state["prefix"].mistake("expected up to 100 letters, digits, '.', '_' or '-'");
  }
  settings.name = prefix + job_name;
  if (state["history"]) settings.history = TRY(state["history"].parsed(parse_duration));
  return settings;
}

Result<TriggerSettings> read_trigger(const Setting& trigger, Duration usual_interval) {
  TRY(trigger.allow_only({"interval", "max_offsets"}));
  TriggerSettings settings{.interval = usual_interval};
  if (trigger["interval"]) settings.interval = TRY(trigger["interval"].parsed(parse_duration));
  if (trigger["max_offsets"]) settings.max_offsets = TRY(trigger["max_offsets"].integer(1));
  return settings;
}

Result<TransformSettings> read_transform(const Setting& transform, const SourceSettings& source) {
  TRY(transform.allow_only({"select"}));
  TransformSettings columns = columns_of(source);
  const Setting selection = transform["select"];
  if (!selection) {
    TRY(select(columns, "*"));
    return columns;
  }
  for (const Setting& item : selection.elements()) {
    TRY(item.parsed([&](std::string_view text) { return select(columns, text); }));
  }
  if (columns.output.empty()) return selection.mistake("expected at least one column");
  return columns;
}

Result<> add_file_sink(const Setting& sink, Job& job) {
  const Location& location = job.sink.emplace<FileSinkSettings>(TRY(read_file_sink(sink, job.transform))).location;
  job.sink_as_written = TRY(sink["path"].as_written());
  if (const auto* hdfs = std::get_if<HdfsLocation>(&location)) {
    // Without the NameNode: the same directory may be reached at another address.
    job.sink_digest = sha256_hex("hdfs " + hdfs->path.native());
    return {};
  }
  if (const auto* s3 = std::get_if<S3Location>(&location)) {
    job.sink_digest = sha256_hex(std::format("s3 {}/{}", s3->bucket, s3->prefix));
    return {};
  }
  const std::string path = std::get<LocalLocation>(location).path;
  job.sink_digest = sha256_hex("files " + path);
  if (!job.sink_as_written.contains("${")) job.sink_as_written = path;
  return {};
}

Result<> add_hbase_sink(const Setting& sink, Job& job) {
  const auto& settings = job.sink.emplace<HBaseSinkSettings>(TRY(read_hbase_sink(sink, job.source, job.transform)));
  // Without the url: the same table may be reached at another address, or over the other transport.
  job.sink_digest = sha256_hex("hbase " + settings.table.text());
  job.sink_as_written = "HBase table " + TRY(sink["table"].as_written());
  if (const Setting cap = sink["max_rows_per_second"]) job.trigger.records_per_second = TRY(cap.integer(1));
  return {};
}

}  // namespace

Result<Job> parse_job(const JobFile& file) {
  const Setting root = TRY(Setting::parse(file));
  TRY(root.allow_only({"name", "source", "state", "trigger", "transform", "sink"}));
  for (const char* table : {"source", "sink"}) {
    if (!root[table].is_table()) return root[table].mistake(std::format("expected a table [{}]", table));
  }
  const Setting sink = root["sink"];
  Job job{.file = file, .name = TRY(root["name"].parsed(check_name))};
  job.source = TRY(read_source(root["source"], sink["timezone"]));
  job.state = TRY(read_state(root["state"], root["source"], job.name));
  const bool is_hbase = TRY(sink["type"].choice({"files", "hbase"})) == 1;
  job.trigger = TRY(read_trigger(root["trigger"], is_hbase ? 1s : 60s));
  job.transform = TRY(read_transform(root["transform"], job.source));
  TRY(is_hbase ? add_hbase_sink(sink, job) : add_file_sink(sink, job));
  job.digest = TRY(root.digest({"source.brokers", "source.kafka.", "state.brokers", "state.kafka.", "sink.hdfs.",
                                "sink.s3.", "sink.metastore.uri"}));
  return job;
}

Result<Job> load_job(const std::filesystem::path& path) {
  const auto text = read_small_file(path);
  if (!text) return fail(Cure::fix_input, "{}", text.error().message);
  return parse_job({.path = std::filesystem::absolute(path).lexically_normal(), .text = *text});
}

}  // namespace penstock
