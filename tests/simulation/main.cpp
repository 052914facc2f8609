// simulation FIRST COUNT [STEP] runs that many seeds. simulation SEED runs one, and prints all that happens.
//
// Even seeds write files, and odd ones HBase. A run has half a minute of faults, and must then catch up.
#include <unistd.h>

#include <csignal>
#include <print>

#include "common/base/text.hpp"
#include "tests/simulation/coordinator_node.hpp"
#include "tests/simulation/operator.hpp"
#include "tests/simulation/worker_node.hpp"

namespace penstock::simulation {
namespace {

class Cluster {
 public:
  Cluster(std::uint64_t seed, bool is_traced)
      : world_(seed, is_traced), destination_((seed % 2 == 0 ? make_files : make_table)(world_, kafka_)) {
    coordinator::MachineSettings settings{.interval = 100ms + world_.up_to(1s)};
    if (world_.below(3) == 0) settings.max_offsets = 10 + world_.below(30);
    for (int i = 0; i < 2; ++i) {
      nodes_.push_back(&coordinators_.emplace_back(world_, std::format("coordinator {}", i), network_, kafka_,
                                                   *destination_, settings));
    }
    const std::vector<Node*> addresses = nodes_;
    for (auto i = world_.below(3); i >= 0; --i) {
      nodes_.push_back(
          &workers_.emplace_back(world_, std::format("worker {}", i), network_, kafka_, *destination_, addresses));
    }
  }

  /// Returns the run's fingerprint.
  std::uint64_t run() {
    for (Node* node : nodes_) node->start();
    for (int step = 0; step < 300; ++step) {
      for (auto count = world_.below(3); count > 0; --count) kafka_.produce();
      if (world_.fault(8)) disturb(*nodes_[world_.below(std::ssize(nodes_))]);
      pass();
    }
    world_.has_faults = false;
    for (Node* node : nodes_) node->skew_clock(0ms);
    for (int step = 0; !kafka_.is_drained(); ++step) {
      PROMISE(step < 1200, "the job is still behind two minutes after the last fault");
      pass();
    }
    // Late writes arrive, and frozen processes wake. One more epoch then sweeps up after them.
    for (int step = 0; step < 330; ++step) {
      if (step == 250) kafka_.produce();
      pass();
    }
    destination_->check(true);
    return world_.fingerprint();
  }

 private:
  void disturb(Node& node) {
    switch (world_.below(6)) {
      case 0:
        node.kill();
        break;
      case 1:
        node.freeze(world_.up_to(12s));
        break;
      case 2:
        if (node.is_running()) node.drain();
        break;
      case 3:
        network_.cut_all(node);
        break;
      case 4:
        node.skew_clock(world_.up_to(10s) - 5s);
        break;
      default:
        seat_ = 1 - seat_;
    }
  }

  /// The election notices late, and each coordinator hears of it in its own time.
  void pass() {
    if (coordinators_[seat_].is_running()) seen_at_ = world_.now();
    if (world_.now() - seen_at_ > 3s && coordinators_[1 - seat_].is_running()) seat_ = 1 - seat_;
    for (int i = 0; i < 2; ++i) {
      if (coordinators_[i].is_running() && world_.below(5) == 0) coordinators_[i].on_election(i == seat_);
    }
    operator_.act();
    world_.run_for(100ms);
  }

  World world_;
  Network network_{world_};
  Kafka kafka_{world_};
  std::unique_ptr<Destination> destination_;
  std::deque<CoordinatorNode> coordinators_;
  std::deque<WorkerNode> workers_;
  Operator operator_{world_, kafka_, coordinators_};
  std::vector<Node*> nodes_;
  int seat_ = 0;
  SteadyTime seen_at_ = world_.now();
};

/// Also printed when an invariant of the real code aborts the process.
std::string advice;

int simulate(std::uint64_t first, std::uint64_t count, std::uint64_t step, bool is_traced) {
  log::hide_below(log::Level::error);
  std::signal(SIGABRT, [](int) { std::ignore = ::write(STDERR_FILENO, advice.data(), advice.size()); });
  for (std::uint64_t seed = first; seed < first + (count * step); seed += step) {
    advice = std::format("To replay it: build/bin/simulation {}\n", seed);
    try {
      const std::uint64_t fingerprint = Cluster(seed, is_traced).run();
      PROMISE(seed % 100 > 1 || Cluster(seed, false).run() == fingerprint, "the run does not replay exactly");
    } catch (const Violation& violation) {
      std::print(stderr, "Seed {}: {}\n{}", seed, violation.what(), advice);
      return 1;
    }
  }
  std::println("simulation: {} of {} seeds passed", count, count);
  return 0;
}

}  // namespace
}  // namespace penstock::simulation

int main(int argc, char** argv) {
  using penstock::parse_number;
  const auto first = argc > 1 ? parse_number<std::uint64_t>(argv[1]) : std::nullopt;
  const auto count = argc > 2 ? parse_number<std::uint64_t>(argv[2]) : 1;
  const auto step = argc > 3 ? parse_number<std::uint64_t>(argv[3]) : 1;
  if (first && count && step > 0U) return penstock::simulation::simulate(*first, *count, *step, argc == 2);
  std::println(stderr, "usage: simulation SEED, or simulation FIRST COUNT [STEP]");
  return 2;
}
