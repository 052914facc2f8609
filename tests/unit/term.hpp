// A JobMachine in its first term, and the steps that stories of it are told with.
#pragma once

#include "coordinator/machine/job_machine.hpp"
#include "tests/unit/support.hpp"

namespace penstock::coordinator {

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
      give(Received{worker, Join{std::format("host-{}/7", worker), 1}});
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

}  // namespace penstock::coordinator
