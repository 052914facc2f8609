// Stories of one term. Each expects effects, never log text.
#include "coordinator/machine/job_machine.hpp"

#include "tests/unit/support.hpp"

namespace penstock::coordinator {
namespace {

constexpr Offset plenty = 1'000'000;

class Term1 : public testing::Test {
 protected:
  /// Leaves two workers with one assignment each.
  void start_two_assignments() {
    start();
    give(Stored{});
    ASSERT_EQ(take<PrepareSink>().size(), 1U);
    give(SinkPrepared{});
    join_two_workers();
  }

  void join_two_workers() {
    for (const PeerId worker : {1, 2}) {
      give(Received{worker, Join{protocol_version, "w", 1}});
      give(Received{worker, Heartbeat{.ready_for = stored.term + 1}});
    }
    answer_surveys();
    first = assignment_for(1);
    second = assignment_for(2);
  }

  void start() {
    machine.emplace(settings, stored);
    give(Tick{});
    ASSERT_EQ(take<StoreState>().size(), 1U);
  }

  void give(const Event& event) { std::ranges::move(machine->handle(event, now), std::back_inserter(effects)); }

  void pass(Duration time) {
    now.steady += time;
    now.wall += time;
    give(Tick{});
  }

  template <class T>
  std::vector<T> take() {
    std::vector<T> taken;
    std::erase_if(effects, [&](const Effect& effect) {
      if (const T* match = std::get_if<T>(&effect)) taken.push_back(*match);
      return std::holds_alternative<T>(effect);
    });
    return taken;
  }

  void answer_surveys() {
    while (!take<TakeSurvey>().empty()) give(Surveyed{survey});
  }

  /// The last one that was sent to the worker.
  Assignment assignment_for(PeerId worker) {
    Assignment last;
    for (const Effect& effect : effects) {
      const auto* send = std::get_if<Send>(&effect);
      if (send != nullptr && send->to == worker && std::holds_alternative<Assignment>(send->message)) {
        last = std::get<Assignment>(send->message);
      }
    }
    return last;
  }

  void acknowledge(PeerId worker, const Assignment& assignment, Offset most = plenty, bool is_present = true) {
    Acknowledgement acknowledgement{.attempt = assignment.attempt,
                                    .outputs = {{.committables = {to_string(assignment.attempt)}}},
                                    .next_version_ms = assignment.versions.begin_ms + 2ms};
    for (Range range : assignment.ranges) {
      range.end = std::min(range.end, range.begin + most);
      acknowledgement.ranges.push_back({.range = range, .counts = {.records = range.size()}});
    }
    give(Received{worker, acknowledgement});
    for (const CheckOutputs& check : take<CheckOutputs>()) give(OutputsChecked{check.attempt, is_present});
    answer_surveys();
  }

  std::vector<Offset> committed() {
    const std::vector<StoreState> stores = take<StoreState>();
    std::vector<Offset> offsets;
    if (stores.empty()) return offsets;
    for (const auto& [partition, position] : stores.back().state.positions) offsets.push_back(position.offset);
    return offsets;
  }

  std::vector<std::string> published() {
    std::vector<std::string> committables;
    for (const Publish& publish : take<Publish>()) {
      for (const Output& output : publish.outputs) committables.push_back(output.committables[0]);
    }
    return committables;
  }

  MachineSettings settings{.interval = 1s};
  JobState stored{.positions = {{{"t", 0}, {}}, {{"t", 1}, {}}}, .topic_ids = {{"t", "id"}}};
  Survey survey{.topic_ids = stored.topic_ids, .bounds = {{{"t", 0}, {0, plenty}}, {{"t", 1}, {0, plenty}}}};
  Now now{.steady = SteadyTime{1h}, .wall = WallTime{24h}};
  std::optional<JobMachine> machine;
  Effects effects;
  Assignment first;
  Assignment second;
};

using Names = std::vector<std::string>;
using Ends = std::vector<Offset>;

TEST_F(Term1, NothingHappensBeforeTheTermIsStored) {
  start();
  give(Received{1, Join{protocol_version, "w", 1}});
  pass(1s);
  EXPECT_TRUE(effects.empty());
}

TEST_F(Term1, AnEpochCommitsOnlyAfterEveryAcknowledgementAndIsPublishedOnlyAfterThat) {
  start_two_assignments();
  acknowledge(1, first);
  pass(1s);
  EXPECT_EQ(committed(), Ends{});
  acknowledge(2, second);
  EXPECT_EQ(committed(), (Ends{plenty, plenty}));
  EXPECT_EQ(published(), Names{});
  give(Stored{});
  EXPECT_EQ(published(), (Names{"1-1", "1-2"}));
  EXPECT_TRUE(take<CommitGroupOffsets>().empty());
  give(Published{});
  pass(1s);
  EXPECT_FALSE(take<StoreState>().at(0).state.unpublished);
  give(Stored{});
  EXPECT_EQ(take<CommitGroupOffsets>().at(0).offsets.at({"t", 0}), plenty);
}

TEST_F(Term1, TheNextEpochIsWrittenWhileThisOneCommitsButCommitsOnlyAfterItIsPublished) {
  start_two_assignments();
  acknowledge(1, first, 20);
  acknowledge(2, second, 30);
  EXPECT_EQ(committed(), (Ends{20, 30}));
  EXPECT_EQ(assignment_for(1).ranges.at(0).begin, 20);
  const Assignment later = assignment_for(2);
  acknowledge(1, assignment_for(1));
  acknowledge(2, later);
  give(Stored{});
  EXPECT_EQ(committed(), Ends{});
  take<Sweep>();
  give(Published{});
  EXPECT_EQ(committed(), (Ends{plenty, plenty}));
  EXPECT_EQ(take<Sweep>().at(0).below, (AttemptId{1, 3}));
}

TEST_F(Term1, AWorkerThatWakesAfterLosingItsRangeCannotCommit) {
  start_two_assignments();
  acknowledge(2, second);
  now.steady += 4s;
  give(Received{2, Heartbeat{.ready_for = 1}});
  pass(2s);
  EXPECT_EQ(take<Disconnect>().at(0).peer, 1);
  answer_surveys();
  const Assignment retry = assignment_for(2);
  EXPECT_EQ(retry.ranges, first.ranges);
  acknowledge(1, first, 20);
  EXPECT_EQ(committed(), Ends{});
  acknowledge(2, retry, 30);
  EXPECT_EQ(committed(), (Ends{30, plenty}));
  give(Stored{});
  EXPECT_EQ(published(), (Names{"1-3", "1-2"}));
}

TEST_F(Term1, SlowIsNotDead) {
  start_two_assignments();
  for (int i = 0; i < 100; ++i) {
    give(Received{1, Heartbeat{.ready_for = 1, .running = {{first.attempt}}}});
    give(Received{2, Heartbeat{.ready_for = 1, .running = {{second.attempt}}}});
    pass(1s);
    answer_surveys();
  }
  EXPECT_EQ(assignment_for(1).attempt, first.attempt);
  EXPECT_HOLDS(machine->progress().waiting_for, "slow");
}

TEST_F(Term1, ALostAssignmentIsSentAgainUnderItsId) {
  start_two_assignments();
  effects.clear();
  now.steady += 1s;
  give(Received{1, Heartbeat{.ready_for = 1}});
  EXPECT_EQ(assignment_for(1), first);
}

TEST_F(Term1, OutputThatIsNotThereIsNeverCommitted) {
  start_two_assignments();
  acknowledge(1, first, plenty, false);
  acknowledge(2, second);
  EXPECT_EQ(committed(), Ends{});
  pass(1s);
  answer_surveys();
  EXPECT_EQ(assignment_for(2).ranges, first.ranges);
}

TEST_F(Term1, AnEpochFromAReplacedTopicIsNeverCommitted) {
  start_two_assignments();
  acknowledge(1, first);
  survey.topic_ids["t"] = "another";
  acknowledge(2, second);
  EXPECT_EQ(committed(), (Ends{0, 0}));
  give(Stored{});
  EXPECT_EQ(take<Finish>().at(0).outcome.error().cure, Cure::person);
}

TEST_F(Term1, OffsetsThatExpireBehindARunningSlotAreNoGap) {
  start_two_assignments();
  survey.bounds[{"t", 0}].earliest = 50;
  pass(3s);
  answer_surveys();
  EXPECT_EQ(committed(), Ends{});
  give(Received{1, Failure{first.attempt, {Cure::retry, "out of range"}}});
  answer_surveys();
  EXPECT_HOLDS(take<StoreState>().at(0).state.stopped_by, "offsets 0-49");
}

TEST_F(Term1, RecoveryPublishesBeforeItSweepsWhatWasCommitted) {
  stored.term = 4;
  stored.unpublished = Epoch{.acknowledgements = {{.attempt = {4, 7}, .outputs = {{.committables = {"old"}}}}}};
  start();
  give(Stored{});
  EXPECT_EQ(take<Sweep>().at(0).below, (AttemptId{4, 7}));
  EXPECT_EQ(published(), Names{"old"});
  give(Published{fail(Cure::retry, "disk")});
  pass(1s);
  EXPECT_EQ(published(), Names{"old"});
  give(Published{});
  EXPECT_EQ(take<Sweep>().at(0).below, (AttemptId{5, 1}));
}

TEST_F(Term1, ADrainCommitsThePrefixesAndEndsOnceTheyAreMarkedPublished) {
  start_two_assignments();
  take<Send>();
  give(Drain{});
  EXPECT_EQ(take<Send>(), (std::vector<Send>{{1, Cut{first.attempt}}, {2, Cut{second.attempt}}}));
  acknowledge(1, first, 5);
  acknowledge(2, second, 0);
  EXPECT_EQ(committed(), (Ends{5, 0}));
  give(Stored{});
  give(Published{});
  EXPECT_TRUE(take<Finish>().empty());
  give(Stored{});
  EXPECT_TRUE(take<Finish>().at(0).outcome);
  EXPECT_TRUE(take<Send>().empty());
}

TEST_F(Term1, UntilEndIgnoresWhatCameLater) {
  settings.ends = {{{"t", 0}, plenty / 2}, {{"t", 1}, plenty / 2}};
  start_two_assignments();
  acknowledge(1, first);
  acknowledge(2, second);
  EXPECT_EQ(committed(), (Ends{plenty / 2, plenty / 2}));
  for (const Event& event : std::vector<Event>{Stored{}, Published{}, Stored{}}) give(event);
  EXPECT_TRUE(take<Finish>().at(0).outcome);
}

TEST_F(Term1, NothingIsPlannedUntilTheSinkIsPrepared) {
  start();
  give(Stored{});
  take<PrepareSink>();
  give(SinkPrepared{fail(Cure::retry, "away")});
  join_two_workers();
  EXPECT_TRUE(first.ranges.empty());
  pass(1s);
  EXPECT_EQ(take<PrepareSink>().size(), 1U);
  give(SinkPrepared{});
  answer_surveys();
  EXPECT_FALSE(assignment_for(1).ranges.empty());
}

TEST_F(Term1, ARetryWritesAboveTheAbandonedWindowAndTheNextEpochAboveWhatWasUsed) {
  settings.needs_versions = true;
  start_two_assignments();
  EXPECT_EQ(first.versions.begin_ms, now.wall);
  acknowledge(2, second, 10);
  give(Disconnected{1});
  answer_surveys();
  const Assignment retry = assignment_for(2);
  EXPECT_EQ(retry.versions.begin_ms, first.versions.end_ms);
  acknowledge(2, retry, 10);
  EXPECT_EQ(assignment_for(2).versions.begin_ms, retry.versions.begin_ms + 2ms);
}

TEST_F(Term1, AWindowStartsAtTheLastTermsCeilingAndWaitsUntilAHigherOneIsStored) {
  settings.needs_versions = true;
  stored.version_ceiling_ms = now.wall + 1h;
  start_two_assignments();
  EXPECT_TRUE(first.ranges.empty());
  const WallTime ceiling = take<StoreState>().at(0).state.version_ceiling_ms;
  give(Stored{});
  answer_surveys();
  EXPECT_EQ(assignment_for(1).versions, (VersionWindow{stored.version_ceiling_ms, ceiling}));
}

TEST_F(Term1, ADrainLeavesWorkThatIsHeldUpButKeepsItsWindowBelowTheCeiling) {
  settings.needs_versions = true;
  start_two_assignments();
  give(Received{1, Heartbeat{.ready_for = 1, .running = {{first.attempt, 0, "region"}}}});
  pass(2s);
  EXPECT_EQ(machine->progress().waiting_for, "region");
  give(Stored{});
  give(Drain{});
  EXPECT_EQ(take<StoreState>().back().state.version_ceiling_ms, first.versions.end_ms);
  give(Stored{});
  EXPECT_TRUE(take<Finish>().at(0).outcome);
}

TEST_F(Term1, ACapOnTheRateSpacesSmallEpochs) {
  settings.records_per_second = 400;
  start_two_assignments();
  EXPECT_EQ(total_size(first.ranges), 100);
  acknowledge(1, first);
  pass(249ms);
  answer_surveys();
  EXPECT_EQ(assignment_for(1), first);
  pass(1ms);
  answer_surveys();
  EXPECT_NE(assignment_for(1), first);
}

TEST_F(Term1, AnotherProtocolVersionIsRefused) {
  start();
  give(Received{1, Join{protocol_version + 1, "w", 1}});
  EXPECT_TRUE(std::holds_alternative<Refusal>(take<Send>().at(0).message));
}

}  // namespace
}  // namespace penstock::coordinator
