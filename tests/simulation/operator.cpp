#include "tests/simulation/operator.hpp"

namespace penstock::simulation {

using Verb = Command::Verb;

void Operator::act() {
  PROMISE(!paused_at_ || kafka_.state().epoch == *paused_at_, "an epoch was committed during a pause");
  for (CoordinatorNode& leader : coordinators_) {
    if (leader.machine() == nullptr) continue;
    const Controls controls = leader.machine()->state().controls;
    if (controls.is_paused || flush_) check(leader.machine()->report(false));
    if (controls.is_paused && (!world_.has_faults || world_.below(15) == 0)) {
      give(leader, {.verb = Verb::resume});
    } else if (controls.rate != Controls::rate_of_job_file && !world_.has_faults) {
      give(leader, {.verb = Verb::rate});
    } else if (world_.fault(40)) {
      give(leader, any_command());
    }
  }
}

Command Operator::any_command() {
  return {.verb = static_cast<Verb>(world_.below(5)),
          .worker = std::format("worker {}", world_.below(3)),
          .rate = world_.below(40) - 1};
}

void Operator::give(CoordinatorNode& leader, const Command& command) {
  if (!leader.machine()->check(command)) return;
  if (command.verb == Verb::resume) paused_at_.reset();
  if (command.verb == Verb::pause) flush_.reset();
  if (command.verb == Verb::flush) flush_ = {leader.machine()->state().term, kafka_.survey()};
  leader.command(command);
}

void Operator::check(const JobReport& report) {
  // A deposed leader's word is out of date.
  if (report.term != kafka_.state().term) return;
  if (report.state == "paused") paused_at_ = report.epoch;
  if (!flush_ || flush_->first != report.term || report.is_flushing) return;
  const Survey flushed = std::exchange(flush_, std::nullopt)->second;
  for (const auto& [partition, bounds] : flushed.bounds)
    PROMISE(kafka_.committed(partition.index) >= bounds.end, "a flush left records of {} behind", to_string(partition));
}

}  // namespace penstock::simulation
