#include "coordinator/machine/watermark.hpp"

namespace penstock::coordinator {

void Watermark::on_seen(SeenEnds ends) {
  // One for each epoch that can be under way. In a backlog the oldest stay, so that they are reached at all.
  constexpr std::size_t goals_max = 4;
  if (goals_.size() == goals_max) goals_.pop_back();
  goals_.push_back(std::move(ends));
}

void Watermark::on_published(const Epoch& epoch) {
  std::map<Partition, WallTime> latest;
  for (const Acknowledgement& acknowledgement : epoch.acknowledgements) {
    for (const CountedRange& read : acknowledgement.ranges) {
      if (read.earliest_ms == WallTime()) continue;
      WallTime& earliest = latest.try_emplace(read.range.partition, read.earliest_ms).first->second;
      earliest = std::min(earliest, read.earliest_ms);
    }
  }
  latest.merge(earliest_);
  earliest_ = std::move(latest);
}

void Watermark::advance(const Positions& positions) {
  while (!goals_.empty()) {
    WallTime time = goals_.front().at;
    bool is_reached = true;
    for (const auto& [partition, end] : goals_.front().offsets) {
      const auto position = positions.find(partition);
      if (position != positions.end() && position->second.offset >= end) continue;
      is_reached = false;
      time = std::min(time, earliest_[partition]);
    }
    time_ = std::max(time_, time);
    if (!is_reached) return;
    goals_.pop_front();
  }
}

}  // namespace penstock::coordinator
