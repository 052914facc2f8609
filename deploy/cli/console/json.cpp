#include "deploy/cli/console/json.hpp"

#include "common/base/json_text.hpp"
#include "common/base/text.hpp"
#include "common/base/units.hpp"
#include "deploy/cli/console/tables.hpp"

namespace penstock::console {
namespace {

std::string array_of(const auto& elements, auto to_json) {
  std::vector<std::string> texts;
  texts.reserve(elements.size());
  for (const auto& element : elements) texts.push_back(to_json(element));
  return json::array(texts);
}

std::string text_or_null(const std::string& text) { return text.empty() ? "null" : json::string(printable(text)); }

json::Object& add_counts(json::Object& object, const Counts& counts) {
  return object.add("records", counts.records)
      .add("rows", counts.rows)
      .add("tombstones", counts.tombstones)
      .add("filtered", counts.filtered)
      .add("dead_letters", counts.dead_letters);
}

std::string worker_json(const WorkerReport& worker) {
  return json::Object()
      .add("name", worker.name)
      .add("state", worker.state)
      .add("slots", worker.slots)
      .add("busy_slots", worker.busy_slots)
      .add("partitions", worker.partitions)
      .add("records", worker.records)
      .add("silent_ms", worker.silent_ms.count())
      .add_json("waiting_for", text_or_null(worker.waiting_for))
      .text();
}

std::string partition_json(const PartitionReport& each) {
  return json::Object()
      .add("topic", each.partition.topic)
      .add("partition", each.partition.index)
      .add("committed", each.committed)
      .add("end", each.end)
      .add("lag", each.lag())
      .add_json("workers", array_of(each.workers, text_or_null))
      .text();
}

std::string epoch_json(const EpochSummary& epoch) {
  json::Object object;
  object.add("epoch", epoch.number)
      .add("planned_at", show_time(epoch.planned_at_ms))
      .add("published_at", show_time(epoch.published_at_ms));
  return add_counts(object, epoch.counts).add("files", epoch.files).add("attempts", epoch.attempts).text();
}

json::Object object_of(const Notice& notice) {
  json::Object object;
  object.add("at", show_time(notice.at_ms))
      .add("term", notice.id.term)
      .add("level", notice.level)
      .add("kind", notice.kind)
      .add("text", notice.text);
  if (notice.epoch) object.add_json("epoch", epoch_json(*notice.epoch));
  return object;
}

std::string listing(std::string_view name, const auto& elements, auto to_json) {
  return json::Object().add_json(name, array_of(elements, to_json)).text();
}

}  // namespace

std::string status_json(const Answer& answer) {
  const JobReport& report = answer.report();
  json::Object object;
  object.add("job", answer.leader.job)
      .add("state", report.state)
      .add_json("healthy", is_healthy(report) ? "true" : "false")
      .add_json("waiting_for", text_or_null(report.waiting_for))
      .add("lag", report.lag)
      .add("in_flight", report.in_flight)
      .add("rate", report.rate)
      .add_json("rate_cap", report.rate_cap > 0 ? std::to_string(report.rate_cap) : "null")
      .add("epoch", report.epoch)
      .add_json("committed_at", text_or_null(report.epoch > 0 ? show_time(report.committed_at_ms) : ""));
  return add_counts(object, report.totals)
      .add("partitions", report.partition_count)
      .add("workers", std::ssize(report.workers))
      .add("term", report.term)
      .add_json("leader", text_or_null(answer.leader.address))
      .add_json("standbys", array_of(answer.leader.others, text_or_null))
      .text();
}

std::string unreachable_json(const Error& reason) {
  return json::Object()
      .add("state", "unreachable")
      .add_json("healthy", "false")
      .add_json("waiting_for", text_or_null(reason.message))
      .text();
}

std::string workers_json(const Answer& answer) { return listing("workers", answer.report().workers, worker_json); }

std::string partitions_json(const Answer& answer) {
  return listing("partitions", answer.report().partitions, partition_json);
}

std::string epochs_json(const Answer& answer) { return listing("epochs", answer.reply.epochs, epoch_json); }

std::string errors_json(const Answer& answer) {
  return listing("errors", answer.reply.errors,
                 [](const Notice& error) { return object_of(error).add("times", error.times).text(); });
}

std::string notice_json(const Notice& notice) { return object_of(notice).text(); }

}  // namespace penstock::console
