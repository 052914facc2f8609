// Stories of one term. Each expects effects, never log text.
#include "tests/unit/term.hpp"

namespace penstock::coordinator {
namespace {

TEST_F(Term1, NothingHappensBeforeTheTermIsStored) {
  start();
  give(Received{1, Join{"w", 1}});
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

TEST_F(Term1, TheFirstEpochWaitsAMomentForWorkersThatAreGettingReady) {
  start();
  for (const Event& event : std::vector<Event>{Stored{}, SinkPrepared{}, Received{1, Join{"a", 1}},
                                               Received{2, Join{"b", 1}}, Received{1, Heartbeat{.ready_for = 1}}})
    give(event);
  answer_surveys();
  EXPECT_TRUE(assignment_for(1).ranges.empty());
  pass(500ms);
  answer_surveys();
  EXPECT_EQ(assignment_for(1).ranges.size(), 2U);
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

TEST_F(Term1, WorkThatOneWorkersSinkHoldsUpMovesToAnother) {
  start_two_assignments();
  acknowledge(2, second);
  for (int second_count = 0; second_count < 23; ++second_count) {
    EXPECT_TRUE(second_count > 20 || assignment_for(2) == second);
    give(Received{1, Heartbeat{.ready_for = 1, .running = {{first.attempt, 0, "no route to HBase"}}}});
    give(Received{2, Heartbeat{.ready_for = 1}});
    pass(1s);
    answer_surveys();
  }
  EXPECT_EQ(assignment_for(2).ranges, first.ranges);
  EXPECT_TRUE(std::ranges::contains(take<Send>(), Send{1, Abandon{first.attempt}}));
}

TEST_F(Term1, AWorkerThatKeepsFailingWhereAnotherSucceedsRestsUnlessItIsTheLast) {
  start_two_assignments();
  for (int epoch = 0; epoch < 2; ++epoch) {
    give(Received{1, Failure{assignment_for(1).attempt, {Cure::retry, "no broker"}}});
    acknowledge(2, assignment_for(2), 10);
    pass(200ms);
    answer_surveys();
    acknowledge(2, assignment_for(2), 10);
    give(Stored{});
    give(Published{});
  }
  EXPECT_EQ(machine->report(false).workers.at(0).state, "resting");
  const Assignment whole = assignment_for(2);
  EXPECT_EQ(whole.ranges.size(), 2U);
  give(Disconnected{2});
  answer_surveys();
  EXPECT_EQ(assignment_for(1).ranges, whole.ranges);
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
  settings.ends = SeenEnds{.offsets = {{{"t", 0}, plenty / 2}, {{"t", 1}, plenty / 2}}};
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
  settings.needs_versions = true;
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

TEST_F(Term1, AWorkerWhoseOutputStaysInvisibleIsRefusedOnlyAfterAnotherWriteToTheLog) {
  start_two_assignments();
  give(Disconnected{2});
  for (int i = 0; i < 3; ++i) {
    acknowledge(1, assignment_for(1), plenty, false);
    give(Received{1, Heartbeat{.ready_for = 1}});
    pass(500ms);
    answer_surveys();
  }
  const auto is_refused = [this] {
    return std::ranges::any_of(take<Send>(),
                               [](const Send& send) { return std::holds_alternative<Refusal>(send.message); });
  };
  EXPECT_FALSE(is_refused());
  EXPECT_EQ(take<StoreState>().size(), 1U);
  give(Stored{});
  EXPECT_TRUE(is_refused());
}

class HotPartition : public Term1 {
 protected:
  HotPartition() { survey.bounds = {{{"t", 0}, {0, 2 * half}}, {{"t", 1}, {0, 0}}}; }

  static constexpr Offset half = 300'000;
};

TEST_F(HotPartition, IsSplitAndCommitsInOnePiece) {
  start_two_assignments();
  EXPECT_EQ(first.ranges, (std::vector<Range>{{{"t", 0}, 0, half}}));
  EXPECT_EQ(second.ranges, (std::vector<Range>{{{"t", 0}, half, 2 * half}}));
  acknowledge(2, second, 10);
  acknowledge(1, first);
  EXPECT_EQ(committed(), (Ends{half + 10, 0}));
}

TEST_F(HotPartition, IsNeverSplitForASinkThatNeedsOrder) {
  settings.needs_versions = true;
  start_two_assignments();
  EXPECT_EQ(total_size(first.ranges), 2 * half);
}

TEST_F(HotPartition, HasWhatIsLeftBelowAnotherRangeReadWithinTheEpoch) {
  start_two_assignments();
  acknowledge(2, second);
  acknowledge(1, first, 10);
  EXPECT_EQ(committed(), Ends{});
  EXPECT_EQ(assignment_for(2).ranges, (std::vector<Range>{{{"t", 0}, 10, half}}));
  acknowledge(2, assignment_for(2));
  EXPECT_EQ(committed(), (Ends{2 * half, 0}));
}

TEST_F(HotPartition, CommitsNothingAboveAHoleThatADrainLeaves) {
  start_two_assignments();
  give(Drain{});
  acknowledge(2, second, 20);
  acknowledge(1, first, 10);
  EXPECT_EQ(committed(), (Ends{10, 0}));
  give(Stored{});
  EXPECT_EQ(published(), Names{"1-1"});
}

TEST_F(HotPartition, StopsTheJobIfItsLowerRangeExpires) {
  start_two_assignments();
  acknowledge(2, second);
  survey.bounds[{"t", 0}].earliest = 50;
  give(Received{1, Failure{first.attempt, {Cure::retry, "out of range"}}});
  answer_surveys();
  EXPECT_HOLDS(take<StoreState>().at(0).state.stopped_by, "offsets 0-49");
}

}  // namespace
}  // namespace penstock::coordinator
