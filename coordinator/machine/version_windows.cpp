#include "coordinator/machine/version_windows.hpp"

#include <algorithm>

namespace penstock::coordinator {
namespace {

/// Covers the next epoch at the usual interval, and lets the next term write at once.
constexpr Duration lease = 2s;
/// A log that takes longer than the lease to store a ceiling must not starve the job.
constexpr Duration lag_max = 30s;

}  // namespace

std::optional<VersionWindow> VersionWindows::grant(WallTime now, WallTime stored_ceiling) {
  const WallTime near = awaits_ceiling_ ? std::clamp(stored_ceiling - width, now - lag_max, now) : now;
  const VersionWindow window{.begin_ms = std::max(next_, near), .end_ms = std::max(next_, near) + width};
  ceiling_ = std::max(ceiling_, window.end_ms);
  awaits_ceiling_ = window.end_ms > stored_ceiling;
  if (awaits_ceiling_) return std::nullopt;
  next_ = window.end_ms;
  return window;
}

WallTime VersionWindows::ceiling(WallTime now, bool is_ending) {
  return ceiling_ = is_ending ? next_ : std::max(ceiling_, now + lease);
}

}  // namespace penstock::coordinator
