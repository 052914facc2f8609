#include "worker/sink/hbase/partition_task.hpp"

#include "common/base/units.hpp"

namespace penstock::worker {
namespace {

/// Then the partition has moved or gone quiet. A gateway would close the connection after a minute anyway.
constexpr Duration idle_time_max = 50s;

}  // namespace

PartitionTask::PartitionTask(const HBaseSinkSettings& settings, const Environment& environment, std::size_t call_bytes)
    : clock_(environment.now),
      writer_(settings, environment, std::bind_front(&PartitionTask::carry_on, this), call_bytes) {
  if (environment.has_threads) lane_.emplace("hbase");
}

bool PartitionTask::carry_on(std::string_view obstacle) {
  obstacle_.set(obstacle);
  return !is_stopped_ && clock_().wall < expires_at_;
}

void PartitionTask::start_flush(hbase::Versions versions) {
  INVARIANT(!flush_.valid());
  if (buffer_.empty()) return;
  std::packaged_task<Result<>()> flush(
      [this, versions, lane = lane_ ? &*lane_ : nullptr, rows = std::exchange(buffer_, RowBuffer())]() mutable {
        expires_at_ = versions.first + age_max;
        Result<> outcome = writer_.write(rows.take_sorted(), versions);
        if (!outcome && clock_().wall >= expires_at_) {
          outcome = fail(Cure::retry, "by this host's clock, the epoch began over {} ago. {}", show_duration(age_max),
                         obstacle());
        }
        obstacle_.set("");
        if (lane != nullptr) lane->when_idle_for(idle_time_max, [this] { writer_.disconnect(); });
        return outcome;
      });
  flush_ = flush.get_future();
  lane_ ? lane_->post(std::move(flush)) : flush();
}

std::optional<Result<>> PartitionTask::await_flush(Duration wait) {
  if (!flush_.valid()) return Result<>();
  if (flush_.wait_for(wait) != std::future_status::ready) return std::nullopt;
  return flush_.get();
}

void PartitionTask::abandon() {
  buffer_ = RowBuffer();
  if (flush_.valid()) std::ignore = flush_.get();
  is_stopped_ = false;
}

}  // namespace penstock::worker
