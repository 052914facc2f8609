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

Result<TriggerSettings> read_trigger(const Setting& trigger) {
  TRY(trigger.allow_only({"interval", "max_offsets"}));
  TriggerSettings settings;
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
  job.trigger = TRY(read_trigger(root["trigger"]));
  job.transform = TRY(read_transform(root["transform"], job.source));
  job.sink = TRY(read_file_sink(sink, job.transform));
  TRY(sink["type"].choice({"files"}));
  job.sink_digest = sha256_hex("files " + job.sink.path.native());
  const std::string path = TRY(sink["path"].as_written());
  job.sink_as_written = path.contains("${") ? path : job.sink.path.native();
  job.digest = TRY(root.digest({"source.brokers", "source.kafka.", "state.brokers", "state.kafka."}));
  return job;
}

Result<Job> load_job(const std::filesystem::path& path) {
  const auto text = read_small_file(path);
  if (!text) return fail(Cure::fix_input, "{}", text.error().message);
  return parse_job({.path = std::filesystem::absolute(path).lexically_normal(), .text = *text});
}

}  // namespace penstock
