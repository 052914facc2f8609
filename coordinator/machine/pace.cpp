#include "coordinator/machine/pace.hpp"

#include <algorithm>

namespace penstock::coordinator {

std::optional<Offset> Pace::offsets_max() const {
  if (!cap_) return max_offsets_;
  constexpr Offset plenty = Offset{1} << 50U;
  const double allowed = static_cast<double>(*cap_) * std::chrono::duration<double>(burst_).count();
  return std::min(static_cast<Offset>(std::clamp<double>(allowed, 1, plenty)), max_offsets_.value_or(plenty));
}

SteadyTime Pace::allowed_at() const {
  if (!cap_) return {};
  // An epoch from before the cap may have been far larger, and is not paid for.
  return planned_at_ + Duration{std::min(last_records_, *offsets_max()) * 1000 / *cap_};
}

void Pace::on_planned(SteadyTime now) {
  planned_at_ = now;
  triggered_at_ = now + interval_;
  last_records_ = 0;
}

}  // namespace penstock::coordinator
