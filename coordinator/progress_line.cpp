#include "coordinator/progress_line.hpp"

#include "common/base/units.hpp"

namespace penstock::coordinator {

std::string ProgressLine::update(const Progress& progress, SteadyTime now) {
  constexpr Duration window = 5s;
  // A failed attempt takes its progress back.
  if (!samples_.empty() && progress.offsets_read < samples_.back().offsets_read) samples_.clear();
  samples_.push_back({.at = now, .offsets_read = progress.offsets_read});
  while (now - samples_.front().at > window) samples_.pop_front();
  const Duration span = std::max<Duration>(1ms, now - samples_.front().at);
  const Offset rate = (progress.offsets_read - samples_.front().offsets_read) * 1000 / span.count();

  std::string line = std::format("{} read | {} records/s | lag {}", show_count(progress.offsets_read), show_count(rate),
                                 show_count(progress.lag));
  if (!progress.waiting_for.empty()) return line + " | waiting: " + progress.waiting_for;
  if (progress.lag == 0) return line + " | caught up";
  if (rate > 0) line += std::format(" | {} left", show_duration(std::chrono::seconds(1 + (progress.lag / rate))));
  return line;
}

}  // namespace penstock::coordinator
