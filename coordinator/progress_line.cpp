#include "coordinator/progress_line.hpp"

#include "common/base/units.hpp"

namespace penstock::coordinator {

std::string progress_line(const Progress& progress) {
  std::string line = std::format("{} read | {} records/s | lag {}", show_count(progress.offsets_read),
                                 show_count(progress.rate), show_count(progress.lag));
  if (!progress.waiting_for.empty()) return line + " | waiting: " + progress.waiting_for;
  if (progress.is_paused) return line + " | paused";
  if (progress.lag == 0) return line + " | caught up";
  if (progress.rate > 0)
    line += std::format(" | {} left", show_duration(std::chrono::seconds(1 + (progress.lag / progress.rate))));
  return line;
}

}  // namespace penstock::coordinator
