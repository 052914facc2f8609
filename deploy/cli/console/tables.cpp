#include "deploy/cli/console/tables.hpp"

#include <ranges>

#include "common/base/text.hpp"
#include "common/base/units.hpp"

namespace penstock::console {
namespace {

std::string ago(WallTime time, const JobReport& report) {
  return show_duration(std::max(0ms, report.now_ms - time)) + " ago";
}

std::string health(const JobReport& report) {
  if (!report.waiting_for.empty()) return report.state + ": " + report.waiting_for;
  return report.state + (report.state == "running" ? ", healthy" : "");
}

std::string lag(const JobReport& report) {
  if (report.lag == 0) return std::format("caught up in {}", show_count(report.partition_count, "partition"));
  std::string text =
      std::format("{} in {}", show_count(report.lag, "offset"), show_count(report.partition_count, "partition"));
  if (report.in_flight > 0) text += std::format(", {} of them read", show_count(report.in_flight));
  if (report.state != "running") return text;
  if (report.next_epoch_in_ms > 0ms) text += "; the next epoch is due in " + show_duration(report.next_epoch_in_ms);
  const std::int64_t seconds = report.rate > 0 ? (report.lag - report.in_flight) / report.rate : 0;
  if (seconds > 0 && Duration{seconds * 1000} > report.next_epoch_in_ms)
    text += std::format("; {} at this rate", show_duration(std::chrono::seconds(seconds)));
  return text;
}

std::string workforce(const JobReport& report) {
  std::int64_t slots = 0;
  std::int64_t busy = 0;
  for (const WorkerReport& worker : report.workers) {
    slots += worker.slots;
    busy += worker.busy_slots;
  }
  return std::format("{}, with {} of {} busy", show_count(std::ssize(report.workers)), show_count(busy),
                     show_count(slots, "slot"));
}

std::string or_dash(std::string text) { return text.empty() ? "-" : std::move(text); }

}  // namespace

bool is_healthy(const JobReport& report) { return report.waiting_for.empty() && report.state != "stopping"; }

Table status_table(const Answer& answer) {
  const JobReport& report = answer.report();
  const std::string cap = report.rate_cap > 0 ? ", capped at " + show_count(report.rate_cap) : "";
  Table rows{
      {"job", answer.leader.job},
      {"state", health(report)},
      {"lag", lag(report)},
      {"rate", std::format("{} records/s{}", show_count(report.rate), cap)},
      {"last commit",
       report.epoch == 0 ? "none yet" : std::format("epoch {}, {}", report.epoch, ago(report.committed_at_ms, report))},
      {"in all", std::format("{}, {}", show_count(report.totals.rows, "row"),
                             show_count(report.totals.dead_letters, "dead letter"))},
      {"workers", workforce(report)},
      {"leader", std::format("{}, term {}", answer.leader.address, report.term)},
      {"standbys", answer.leader.others.empty() ? "none" : join(answer.leader.others, ", ")}};
  if (!answer.reply.errors.empty()) {
    const Notice& last = answer.reply.errors.back();
    rows.push_back({"last error", std::format("{}: {}", ago(last.at_ms, report), last.text)});
  }
  return rows;
}

Table workers_table(const Answer& answer) {
  Table rows{{"worker", "state", "slots", "busy", "partitions", "records", "heard", "waiting for"}};
  for (const WorkerReport& worker : answer.report().workers) {
    rows.push_back({worker.name, worker.state, show_count(worker.slots), show_count(worker.busy_slots),
                    show_count(worker.partitions), show_count(worker.records), show_duration(worker.silent_ms) + " ago",
                    or_dash(worker.waiting_for)});
  }
  return rows;
}

Table partitions_table(const Answer& answer) {
  Table rows{{"partition", "committed", "end", "lag", "worker"}};
  for (const PartitionReport& each : answer.report().partitions) {
    rows.push_back({to_string(each.partition), std::to_string(each.committed), std::to_string(each.end),
                    show_count(each.lag()), or_dash(join(each.workers, ", "))});
  }
  return rows;
}

Table epochs_table(const Answer& answer) {
  Table rows{{"epoch", "published", "took", "records", "rows", "dead letters", "files", "attempts"}};
  for (const EpochSummary& epoch : answer.reply.epochs) {
    rows.push_back({std::to_string(epoch.number), ago(epoch.published_at_ms, answer.report()),
                    show_duration(std::max(0ms, epoch.published_at_ms - epoch.planned_at_ms)),
                    show_count(epoch.counts.records), show_count(epoch.counts.rows),
                    show_count(epoch.counts.dead_letters), show_count(epoch.files), show_count(epoch.attempts)});
  }
  return rows;
}

Table errors_table(const Answer& answer) {
  Table rows{{"last seen", "times", "error"}};
  for (const Notice& error : answer.reply.errors)
    rows.push_back({ago(error.at_ms, answer.report()), show_count(error.times), error.text});
  return rows;
}

std::string notice_line(const Notice& notice) {
  return printable(std::format("{} {} {}", show_time(notice.at_ms), notice.level, notice.text));
}

}  // namespace penstock::console
