// Stories of the console's commands.
#include "tests/unit/term.hpp"

namespace penstock::coordinator {
namespace {

using Verb = Command::Verb;

class Controlled : public Term1 {
 protected:
  void order(const Command& command) {
    ASSERT_TRUE(machine->check(command));
    give(Commanded{command});
    answer_surveys();
  }

  void settle() {
    for (int round = 0; round < 4; ++round) {
      for (const StoreState& store : take<StoreState>()) {
        stored = store.state;
        give(Stored{});
      }
      if (!take<Publish>().empty()) give(Published{});
      pass(200ms);
    }
  }

  JobReport report() const { return machine->report(true); }
};

TEST_F(Controlled, APauseCommitsWhatWasReadAndOutlivesItsTerm) {
  start_two_assignments();
  order({Verb::pause});
  acknowledge(1, first, 5);
  acknowledge(2, second, 7);
  EXPECT_EQ(report().state, "pausing");
  settle();
  EXPECT_EQ(report().state, "paused");
  EXPECT_EQ(report().lag, (2 * plenty) - 12);

  effects.clear();
  start_two_assignments();
  EXPECT_TRUE(first.ranges.empty());
  order({Verb::resume});
  EXPECT_TRUE(report().is_saving);
  EXPECT_EQ(assignment_for(1).ranges.at(0).begin, 5);
}

TEST_F(Controlled, APauseCallsOffWorkThatIsHeldUp) {
  start_two_assignments();
  const Heartbeat held_up{.ready_for = 1, .running = {{first.attempt, 0, "region"}}};
  give(Received{1, held_up});
  order({Verb::pause});
  settle();
  take<Send>();
  give(Received{1, held_up});
  EXPECT_EQ(take<Send>(), (std::vector<Send>{{1, Abandon{first.attempt}}}));
  EXPECT_EQ(report().state, "pausing");
  give(Received{1, Heartbeat{.ready_for = 1}});
  EXPECT_EQ(report().state, "paused");
  EXPECT_FALSE(machine->check({Verb::flush}));
}

TEST_F(Controlled, AFlushIsOverOnceWhatKafkaHeldIsPublished) {
  settings.interval = 1h;
  start_two_assignments();
  acknowledge(1, first);
  acknowledge(2, second);
  settle();
  survey.bounds[{"t", 0}].end += 3;
  pass(2s);
  answer_surveys();
  EXPECT_EQ(assignment_for(1), first);
  order({Verb::flush});
  survey.bounds[{"t", 0}].end += 100;
  acknowledge(1, assignment_for(1));
  EXPECT_TRUE(report().is_flushing);
  settle();
  EXPECT_FALSE(report().is_flushing);
  EXPECT_EQ(report().lag, 100);
}

TEST_F(Controlled, TheConsolesRateGoesBeforeTheJobFiles) {
  settings.records_per_second = 400;
  start_two_assignments();
  for (const auto& [rate, cap] :
       {std::pair<std::int64_t, std::int64_t>{7, 7}, {Controls::no_rate_cap, 0}, {Controls::rate_of_job_file, 400}}) {
    order({.verb = Verb::rate, .rate = rate});
    EXPECT_EQ(report().rate_cap, cap);
  }
}

TEST_F(Controlled, ALowCapDoesNotPayForTheLargeEpochBeforeIt) {
  start_two_assignments();
  order({.verb = Verb::rate, .rate = 10});
  acknowledge(1, first, 500'000);
  acknowledge(2, second, 500'000);
  settle();
  pass(200ms);
  answer_surveys();
  EXPECT_EQ(total_size(assignment_for(1).ranges), 10);
}

TEST_F(Controlled, ADismissalIsRepeatedUntilTheWorkerDrains) {
  start_two_assignments();
  EXPECT_HOLDS(error_of(machine->check({Verb::drain, "host-2/8"})), "did you mean 'host-2/7'");
  order({Verb::drain, "host-2"});
  take<Send>();
  give(Received{2, Heartbeat{.ready_for = 1}});
  EXPECT_EQ(take<Send>(), (std::vector<Send>{{2, Dismissal{}}}));
  give(Received{2, Heartbeat{.ready_for = 1, .draining = true}});
  EXPECT_TRUE(take<Send>().empty());
  EXPECT_EQ(report().workers.at(0).state, "writing");
  EXPECT_EQ(report().workers.at(1).state, "draining");
}

}  // namespace
}  // namespace penstock::coordinator
