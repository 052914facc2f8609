// How fast a total has grown lately.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>

#include "common/base/time.hpp"

namespace penstock::coordinator {

class RateMeter {
 public:
  explicit RateMeter(Duration window) : window_(window) {}

  void sample(std::int64_t total, SteadyTime now) {
    constexpr int samples_a_window = 20;
    last_ = {.at = now, .total = total};
    if (samples_.empty() || now - samples_.back().at >= window_ / samples_a_window) samples_.push_back(last_);
    while (now - samples_.front().at > window_) samples_.pop_front();
  }

  /// A total may fall, when a failed attempt takes its progress back.
  std::int64_t per_second() const {
    if (samples_.empty()) return 0;
    const Sample& first = samples_.front();
    return std::max<std::int64_t>(0, last_.total - first.total) * 1000 / std::max(1ms, last_.at - first.at).count();
  }

 private:
  struct Sample {
    SteadyTime at;
    std::int64_t total = 0;
  };

  Duration window_;
  std::deque<Sample> samples_;
  Sample last_;
};

}  // namespace penstock::coordinator
