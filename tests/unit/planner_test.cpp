#include "coordinator/machine/planner.hpp"

#include <algorithm>
#include <random>
#include <set>

#include "tests/unit/support.hpp"

namespace penstock::coordinator {
namespace {

std::vector<Range> ranges_of(const std::vector<Offset>& sizes) {
  std::vector<Range> ranges;
  for (int i = 0; i < std::ssize(sizes); ++i)
    ranges.push_back({.partition = {"t", i}, .begin = 7, .end = 7 + sizes[i]});
  return ranges;
}

const std::vector<SlotId> slots{{1, 0}, {1, 1}, {2, 0}, {2, 1}};

TEST(Planner, CutsToTheLimitInEqualShares) {
  std::mt19937 random(1);
  for (int turn = 0; turn < 500; ++turn) {
    std::vector<Offset> sizes(1 + (random() % 8));
    for (Offset& size : sizes) size = 1 + static_cast<Offset>(random() % 50);
    const Offset limit = 1 + static_cast<Offset>(random() % 200);
    std::vector<Offset> taken(sizes.size());
    const std::vector<Range> cut = cut_fairly(ranges_of(sizes), limit, turn);
    for (const Range& range : cut) taken[range.partition.index] = range.size();
    ASSERT_EQ(total_size(cut), std::min(limit, total_size(ranges_of(sizes))));
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      ASSERT_LE(taken[i], sizes[i]);
      ASSERT_TRUE(taken[i] == sizes[i] || taken[i] + 1 >= std::ranges::max(taken));
    }
  }
}

TEST(Planner, StarvesNoPartitionUnderATinyLimit) {
  std::set<int> served;
  for (int turn = 0; turn < 3; ++turn) {
    for (const Range& range : cut_fairly(ranges_of({9, 9, 9, 9, 9}), 2, turn)) served.insert(range.partition.index);
  }
  EXPECT_EQ(served.size(), 5U);
}

TEST(Planner, GivesAQuietJobOneSlot) {
  EXPECT_EQ(Planner(60s, true).plan(ranges_of({100, 100, 9000, 100}), slots, {}).placement.size(), 1U);
}

TEST(Planner, SpreadsABacklogEvenlyAndThenKeepsItsPlaces) {
  Planner planner(1s, true);
  const Placement first = planner.plan(ranges_of(std::vector<Offset>(8, 1'000'000)), slots, {}).placement;
  ASSERT_EQ(first.size(), 4U);
  std::vector<Range> later = ranges_of(std::vector<Offset>(8, 1'000'000));
  later[3].end += 50'000;
  for (const auto& [slot, ranges] : planner.plan(later, slots, {}).placement) {
    ASSERT_EQ(ranges.size(), 2U);
    for (const Range& range : ranges)
      EXPECT_TRUE(std::ranges::contains(first.at(slot), range.partition, &Range::partition));
  }
}

TEST(Planner, CoversAPrefixOfEachPartitionWithOneRangeASlotAndBalancesWhatItSplits) {
  std::mt19937 random(2);
  Planner planner(100ms, true);
  int splits = 0;
  for (int turn = 0; turn < 2000; ++turn) {
    std::vector<Offset> sizes(1 + (random() % 6));
    for (Offset& size : sizes) size = 1 + static_cast<Offset>(random() % (random() % 3 == 0 ? 9'000'000 : 90'000));
    const auto some_slots = std::span(slots).first(1 + (random() % slots.size()));
    const Placement placement = planner.plan(ranges_of(sizes), some_slots, {}).placement;
    std::map<std::pair<int, Offset>, Offset> pieces;
    std::vector<Offset> loads;
    for (const auto& [slot, ranges] : placement) {
      std::set<int> partitions;
      for (const Range& range : ranges) {
        ASSERT_TRUE(range.size() > 0 && partitions.insert(range.partition.index).second);
        pieces[{range.partition.index, range.begin}] = range.end;
      }
      loads.push_back(total_size(ranges));
    }
    std::vector<Offset> next(sizes.size(), 7);
    for (const auto& [start, end] : pieces) ASSERT_EQ(std::exchange(next[start.first], end), start.second);
    for (std::size_t i = 0; i < sizes.size(); ++i) ASSERT_TRUE(next[i] > 7 && next[i] <= 7 + sizes[i]);
    if (pieces.size() == sizes.size()) continue;
    ++splits;
    ASSERT_LE(std::ranges::max(loads) * std::ssize(loads) * 2,
              std::ranges::fold_left(loads, Offset{}, std::plus{}) * 3);
  }
  EXPECT_GT(splits, 300);
}

TEST(Planner, GivesANewSlotItsShareAndMovesNothingElse) {
  Planner planner(1s, true);
  const auto ranges = ranges_of(std::vector<Offset>(12, 1'000'000));
  const Placement before = planner.plan(ranges, std::span(slots).first(3), {}).placement;
  const Placement after = planner.plan(ranges, slots, {}).placement;
  EXPECT_EQ(after.at(slots[3]).size(), 3U);
  for (const auto& [slot, had] : before) {
    for (const Range& range : after.at(slot)) EXPECT_TRUE(std::ranges::contains(had, range));
  }
}

}  // namespace
}  // namespace penstock::coordinator
