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
  EXPECT_EQ(Planner(60s, {}).plan(ranges_of({100, 100, 100, 100}), slots).size(), 1U);
}

TEST(Planner, SpreadsABacklogEvenlyAndThenKeepsItsPlaces) {
  Planner planner(1s, {});
  const Placement first = planner.plan(ranges_of(std::vector<Offset>(8, 1'000'000)), slots);
  ASSERT_EQ(first.size(), 4U);
  std::vector<Range> later = ranges_of(std::vector<Offset>(8, 1'000'000));
  later[3].end += 50'000;
  for (const auto& [slot, ranges] : planner.plan(later, slots)) {
    ASSERT_EQ(ranges.size(), 2U);
    for (const Range& range : ranges)
      EXPECT_TRUE(std::ranges::contains(first.at(slot), range.partition, &Range::partition));
  }
}

}  // namespace
}  // namespace penstock::coordinator
