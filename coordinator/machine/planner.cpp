#include "coordinator/machine/planner.hpp"

#include <algorithm>
#include <set>

namespace penstock::coordinator {
namespace {

constexpr Duration read_time_max = 30s;
/// Less work than this is not worth another slot, and so another file in each directory.
constexpr Duration slot_work_min = 100ms;
/// A slot keeps its partitions until it would have this much more than its share.
constexpr double imbalance_max = 1.1;

}  // namespace

Offset total_size(std::span<const Range> ranges) {
  Offset total = 0;
  for (const Range& range : ranges) total += range.size();
  return total;
}

std::vector<Range> cut_fairly(std::vector<Range> ranges, Offset limit, std::int64_t turn) {
  if (total_size(ranges) <= limit) return ranges;
  std::ranges::sort(ranges, {}, &Range::size);
  // Ranges below an equal share go whole, and leave more for the others.
  auto large = ranges.begin();
  for (; large->size() <= limit / (ranges.end() - large); ++large) limit -= large->size();
  std::ranges::sort(large, ranges.end(), {}, &Range::partition);
  const auto count = ranges.end() - large;
  const Offset leftover = limit % count;
  for (Offset i = 0; i < count; ++i) {
    Range& range = large[(turn % count * leftover + i) % count];
    range.end = range.begin + (limit / count) + (i < leftover ? 1 : 0);
  }
  std::erase_if(ranges, [](const Range& range) { return range.size() == 0; });
  return ranges;
}

Placement Planner::plan(std::vector<Range> pending, std::span<const SlotId> slots) {
  const bool exceeds_limit = max_offsets_ && total_size(pending) > *max_offsets_;
  if (max_offsets_) pending = cut_fairly(std::move(pending), *max_offsets_, turn_++);
  std::map<SlotId, Offset> loads;
  for (const SlotId slot : choose_slots(pending, slots)) loads[slot] = 0;
  is_behind_ = exceeds_limit;

  Placement placement;
  std::vector<Range> moved;
  const double load_max = imbalance_max * static_cast<double>(total_size(pending)) / static_cast<double>(loads.size());
  std::ranges::stable_sort(pending, std::greater{}, &Range::size);
  for (Range& range : pending) {
    const auto owner = owners_.find(range.partition);
    const auto load = owner == owners_.end() ? loads.end() : loads.find(owner->second);
    if (load != loads.end() && (load->second == 0 || static_cast<double>(load->second + range.size()) <= load_max)) {
      load->second += range.size();
      placement[load->first].push_back(std::move(range));
    } else {
      moved.push_back(std::move(range));
    }
  }
  std::set<std::pair<Offset, SlotId>> by_load;
  for (const auto& [slot, load] : loads) by_load.emplace(load, slot);
  for (Range& range : moved) {
    const auto [load, slot] = by_load.extract(by_load.begin()).value();
    by_load.emplace(load + range.size(), slot);
    owners_[range.partition] = slot;
    placement[slot].push_back(std::move(range));
  }
  return placement;
}

std::vector<SlotId> Planner::choose_slots(std::span<const Range> ranges, std::span<const SlotId> slots) const {
  const Offset capacity = offsets_read_in(is_behind_ ? slot_work_min : std::max(slot_work_min, interval_ / 4));
  const auto needed =
      std::min<Offset>({1 + ((total_size(ranges) - 1) / capacity), std::ssize(ranges), std::ssize(slots)});
  std::map<SlotId, Offset> owned;
  for (const Range& range : ranges) {
    if (const auto owner = owners_.find(range.partition); owner != owners_.end()) owned[owner->second] += range.size();
  }
  // Among equals, every worker's first slot comes before any worker's second.
  std::vector chosen(slots.begin(), slots.end());
  std::ranges::sort(chosen, {}, [&](SlotId slot) { return std::tuple(-owned[slot], slot.index, slot.worker); });
  chosen.resize(needed);
  return chosen;
}

Offset Planner::offsets_read_in(Duration time) const {
  return std::max<Offset>(1, static_cast<Offset>(offsets_per_second_ * std::chrono::duration<double>(time).count()));
}

bool Planner::is_backlog(Offset pending, std::size_t slot_count) const {
  return pending > max_offsets_.value_or(offsets_read_in(read_time_max) * static_cast<Offset>(slot_count));
}

void Planner::learn(const Assignment& assignment, const Acknowledgement& acknowledgement) {
  Offset covered = 0;
  for (const CountedRange& read : acknowledgement.ranges) covered += read.range.size();
  // A short read is mostly waiting for the first fetch.
  if (acknowledgement.busy_ms >= 5 * slot_work_min) {
    offsets_per_second_ = static_cast<double>(covered) / std::chrono::duration<double>(acknowledgement.busy_ms).count();
  }
  if (covered < total_size(assignment.ranges)) {
    is_behind_ = true;
    read_time_ = std::min(read_time_max, 2 * assignment.read_for_ms);
  }
}

}  // namespace penstock::coordinator
