#include <algorithm>

#include "common/base/units.hpp"
#include "tests/unit/support.hpp"
#include "worker/bad_records.hpp"
#include "worker/budget.hpp"
#include "worker/machine/worker_machine.hpp"

namespace penstock::worker {
namespace {

class JoinedWorker : public testing::Test {
 protected:
  JoinedWorker() { follow(1, 1); }

  void follow(PeerId leader, Term term) {
    give(Received{leader, Welcome{.term = term, .identity = {.instance = "i"}}});
    give(Prepared{.term = term, .instance = "i"});
  }

  Effects give(const Event& event) { return machine.handle(event, {}); }

  template <class T>
  static bool has(const Effects& effects) {
    return std::ranges::any_of(effects, [](const Effect& effect) { return std::holds_alternative<T>(effect); });
  }

  WorkerMachine machine{"w", 1};
  Assignment assignment{.attempt = {1, 5}};
  Flushed flushed{.attempt = assignment.attempt, .outcome = Acknowledgement{.attempt = assignment.attempt}};
};

TEST_F(JoinedWorker, RunsAnAttemptOnceAndRepeatsOnlyItsOutcome) {
  EXPECT_TRUE(has<StartAttempt>(give(Received{1, assignment})));
  EXPECT_TRUE(give(Received{1, assignment}).empty());
  const Send sent = std::get<Send>(give(flushed).at(0));
  const Effects again = give(Received{1, assignment});
  ASSERT_EQ(again.size(), 1U);
  EXPECT_EQ(std::get<Send>(again[0]), sent);
  EXPECT_TRUE(give(Received{1, Assignment{.attempt = {1, 4}}}).empty());
}

TEST_F(JoinedWorker, DropsItsWorkForAHigherTermAndIgnoresALowerOne) {
  give(Received{1, assignment});
  EXPECT_TRUE(has<AbandonAttempt>(give(Received{2, Welcome{.term = 2, .identity = {.instance = "i"}}})));
  EXPECT_TRUE(give(flushed).empty());
  follow(1, 1);
  EXPECT_TRUE(give(Received{1, Assignment{.attempt = {1, 6}}}).empty());
}

TEST_F(JoinedWorker, DropsItsWorkWhenTheLeaderIsGone) {
  give(Received{1, assignment});
  EXPECT_TRUE(has<AbandonAttempt>(give(Disconnected{1})));
  follow(3, 1);
  EXPECT_TRUE(give(Received{3, assignment}).empty());
}

TEST_F(JoinedWorker, IsDismissedAndCalledOffOnlyByItsLeader) {
  give(Received{1, assignment});
  EXPECT_TRUE(give(Received{2, Abandon{assignment.attempt}}).empty());
  EXPECT_TRUE(give(Received{1, Abandon{{1, 4}}}).empty());
  EXPECT_TRUE(has<AbandonAttempt>(give(Received{1, Abandon{assignment.attempt}})));
  EXPECT_TRUE(give(flushed).empty());
  EXPECT_TRUE(give(Received{2, Dismissal{}}).empty());
  EXPECT_TRUE(has<Finish>(give(Received{1, Dismissal{}})));
}

TEST_F(JoinedWorker, DrainsByAcknowledgingAPrefix) {
  give(Received{1, assignment});
  const Effects draining = give(Drain{});
  EXPECT_TRUE(has<CutAttempt>(draining) && !has<Finish>(draining));
  const Effects done = give(flushed);
  EXPECT_TRUE(has<Send>(done) && has<Finish>(done));
}

/// How many records pass before the job stops, when those for which `is_bad` holds are bad.
int records_until_stop(double max_bad, Counts totals, auto is_bad) {
  BadRecords guard(max_bad);
  guard.begin(totals);
  for (int i = 0; i < 5000; ++i) {
    if (!is_bad(i)) {
      guard.add_good();
    } else if (!guard.add_bad("reason")) {
      return i + 1;
    }
  }
  return -1;
}

TEST(BadRecords, StopANewJobSoonAndAnOldOneWhenMostAreBad) {
  const auto all = [](int) { return true; };
  EXPECT_EQ(records_until_stop(0.5, {}, all), 20);
  EXPECT_EQ(records_until_stop(0.5, {.dead_letters = 15}, all), 5);
  EXPECT_EQ(records_until_stop(0.5, {.rows = 1}, all), 501);
  EXPECT_EQ(records_until_stop(0.5, {}, [](int i) { return i % 2 == 1; }), -1);
  EXPECT_EQ(records_until_stop(0, {}, [](int i) { return i == 3000; }), 3001);
  EXPECT_EQ(records_until_stop(1, {}, all), -1);
}

TEST(Budget, FitsSlotsToTheMemory) {
  EXPECT_EQ(value_of(Budget::of(3, {})).memory_bytes, 768_MB);
  EXPECT_EQ(value_of(Budget::of({}, 128_MB)).slots, 1);
  EXPECT_HOLDS(error_of(Budget::of(4, 128_MB)), "give at least 192 MB, or lower --slots");
}

}  // namespace
}  // namespace penstock::worker
