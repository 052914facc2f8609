// A person at the console, who commands whichever coordinator claims to lead, and trusts its answers.
#pragma once

#include <deque>

#include "tests/simulation/coordinator_node.hpp"

namespace penstock::simulation {

class Operator {
 public:
  Operator(World& world, const Kafka& kafka, std::deque<CoordinatorNode>& coordinators)
      : world_(world), kafka_(kafka), coordinators_(coordinators) {}

  /// Each tenth of a second. Once the faults have stopped, it lets the job run.
  void act();

 private:
  void give(CoordinatorNode& leader, const Command& command);
  Command any_command();
  void check(const JobReport& report);

  World& world_;
  const Kafka& kafka_;
  std::deque<CoordinatorNode>& coordinators_;
  /// The epoch at which a leader has said that the job is paused.
  std::optional<std::int64_t> paused_at_;
  /// The term that was told to flush, and what Kafka held then.
  std::optional<std::pair<Term, Survey>> flush_;
};

}  // namespace penstock::simulation
