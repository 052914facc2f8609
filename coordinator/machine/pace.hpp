// Decides when the next epoch begins and how many offsets it may take: by the trigger, and by the cap on the rate.
#pragma once

#include <optional>

#include "common/base/time.hpp"
#include "common/model/offsets.hpp"

namespace penstock::coordinator {

class Pace {
 public:
  /// Under a cap, an epoch takes as many records as the cap allows in `burst`.
  Pace(Duration interval, std::optional<Offset> max_offsets, Duration burst)
      : interval_(interval), max_offsets_(max_offsets), burst_(burst) {}

  /// In records a second.
  std::optional<std::int64_t> cap() const { return cap_; }
  void set_cap(std::optional<std::int64_t> cap) { cap_ = cap; }
  std::optional<Offset> offsets_max() const;

  /// A backlog does not wait for this.
  SteadyTime triggered_at() const { return triggered_at_; }
  /// Everything waits for this: by then the last epoch has used up what the cap allows.
  SteadyTime allowed_at() const;

  void hurry() { triggered_at_ = {}; }
  void on_planned(SteadyTime now);
  void on_read(std::int64_t records) { last_records_ = records; }

 private:
  Duration interval_;
  std::optional<Offset> max_offsets_;
  Duration burst_;
  std::optional<std::int64_t> cap_;
  SteadyTime planned_at_;
  SteadyTime triggered_at_;
  std::int64_t last_records_ = 0;
};

}  // namespace penstock::coordinator
