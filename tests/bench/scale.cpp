// Times the coordinator's own work for an epoch in ever larger clusters: its state machine, and the Protobuf of all
// that it sends, receives and stores. Workers and services are played at no cost.
#include <algorithm>
#include <deque>
#include <print>

#include "common/base/utility.hpp"
#include "common/wire/wire.hpp"
#include "coordinator/machine/job_machine.hpp"

namespace penstock::coordinator {
namespace {

using Time = std::chrono::duration<double, std::milli>;

constexpr std::int32_t slots_a_worker = 4;
constexpr int partitions_a_worker = 20;
/// As in one second.
constexpr int heartbeats_an_epoch = 5;

class Cluster {
 public:
  explicit Cluster(int workers) : workers_(workers) {
    JobState state{.topic_ids = {{"clickstream-events", "id"}}};
    for (int i = 0; i < workers * partitions_a_worker; ++i) state.positions[{"clickstream-events", i}] = {};
    survey_.topic_ids = state.topic_ids;
    for (const auto& [partition, position] : state.positions) survey_.bounds[partition] = {};
    machine_.emplace(MachineSettings{.interval = 1s}, state);
    give(Tick{});
    for (PeerId worker = 1; worker <= workers; ++worker) {
      receive(worker, Join{"worker", slots_a_worker});
      receive(worker, Heartbeat{.ready_for = 1});
    }
  }

  Time run_epoch() {
    spent_ = {};
    const std::int64_t epoch = machine_->state().epoch;
    for (auto& [partition, bounds] : survey_.bounds) bounds.end += 50'000 + (partition.index % 100 * 100);
    for (int beat = 0; beat < heartbeats_an_epoch || running_.empty(); ++beat) pass_time();
    INVARIANT(std::ssize(running_) == workers_);
    for (const auto& [worker, assignments] : std::exchange(running_, {})) {
      for (const Assignment& assignment : assignments) receive(worker, acknowledgement_of(assignment));
    }
    INVARIANT(machine_->state().epoch == epoch + 1);
    return spent_;
  }

 private:
  static Acknowledgement acknowledgement_of(const Assignment& assignment) {
    Acknowledgement done{.attempt = assignment.attempt, .outputs = {{.committables = {std::string(150, 'f')}}}};
    for (const Range& range : assignment.ranges) done.ranges.push_back({range, {range.size(), range.size()}});
    return done;
  }

  void pass_time() {
    for (int tick = 0; tick < 2; ++tick) {
      now_ = {now_.steady + 100ms, now_.wall + 100ms};
      give(Tick{});
    }
    for (PeerId worker = 1; worker <= workers_; ++worker) {
      Heartbeat heartbeat{.ready_for = 1};
      if (const auto found = running_.find(worker); found != running_.end()) {
        for (const Assignment& assignment : found->second) heartbeat.running.push_back({assignment.attempt});
      }
      receive(worker, heartbeat);
    }
  }

  auto timed(auto call) {
    const auto start = std::chrono::steady_clock::now();
    auto result = call();
    spent_ += std::chrono::steady_clock::now() - start;
    return result;
  }

  void receive(PeerId worker, const Message& message) {
    const std::string bytes = wire::encode(message);
    give(Received{worker, *timed([&] { return wire::decode<Message>(bytes); })});
  }

  void give(Event event) {
    for (events_.push_back(std::move(event)); !events_.empty(); events_.pop_front()) {
      for (const Effect& effect : timed([&] { return machine_->handle(events_.front(), now_); })) perform(effect);
    }
  }

  void perform(const Effect& effect) {
    std::visit(Overloaded{[&](const Send& send) {
                            timed([&] { return wire::encode(send.message); });
                            if (const auto* assignment = std::get_if<Assignment>(&send.message))
                              running_[send.to].push_back(*assignment);
                          },
                          [&](const StoreState& store) {
                            timed([&] { return wire::encode(store.state); });
                            if (store.history) timed([&] { return wire::encode(*store.history); });
                            events_.emplace_back(Stored{});
                          },
                          [&](const TakeSurvey&) { events_.emplace_back(Surveyed{survey_}); },
                          [&](const PrepareSink&) { events_.emplace_back(SinkPrepared{}); },
                          [&](const CheckOutputs& check) { events_.emplace_back(OutputsChecked{check.attempt, true}); },
                          [&](const Publish&) { events_.emplace_back(Published{}); }, [](const auto&) {}},
               effect);
  }

  int workers_;
  Survey survey_;
  Now now_{.steady = SteadyTime{1h}};
  std::optional<JobMachine> machine_;
  std::deque<Event> events_;
  std::map<PeerId, std::vector<Assignment>> running_;
  Time spent_{};
};

}  // namespace
}  // namespace penstock::coordinator

int main() {
  using namespace penstock::coordinator;
  std::println("| Workers | Partitions | ms an epoch | µs a partition |\n|--:|--:|--:|--:|");
  for (const int workers : {50, 125, 250, 500, 1000, 2000}) {
    Cluster cluster(workers);
    std::vector<Time> times(9);
    std::ranges::generate(times, [&] { return cluster.run_epoch(); });
    std::ranges::sort(times);
    const double median = times[times.size() / 2].count();
    const int partitions = workers * partitions_a_worker;
    std::println("| {} | {} | {:.0f} | {:.1f} |", workers, partitions, median, median * 1000 / partitions);
  }
}
