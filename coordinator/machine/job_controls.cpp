// How a JobMachine carries out the console's commands.
#include <algorithm>
#include <ranges>

#include "common/base/text.hpp"
#include "common/base/units.hpp"
#include "coordinator/machine/job_machine.hpp"

namespace penstock::coordinator {

using Verb = Command::Verb;

Result<> JobMachine::check(const Command& command) const {
  if (ending_) return fail(Cure::retry, "the leader is stopping");
  if (command.verb == Verb::flush && is_paused()) return fail(Cure::fix_input, "the job is paused; resume it first");
  if (command.verb != Verb::drain) return {};
  std::vector<std::string> names;
  for (const Membership::Member& member : members_.all() | std::views::values) {
    if (names_worker(command.worker, member.join.name)) return {};
    names.push_back(member.join.name);
  }
  const std::string hint = suggestion(command.worker, names);
  return fail(Cure::fix_input, "no worker or host '{}' has joined{}", excerpt(command.worker),
              hint.empty() ? "; `workers` lists those that have" : hint);
}

void JobMachine::on(const Commanded& commanded) {
  const Command& command = commanded.command;
  const auto [was_paused, rate] = state().controls;
  switch (command.verb) {
    case Verb::pause:
      set_controls({.is_paused = true, .rate = rate}, "pausing");
      flush_.reset();
      break;
    case Verb::resume:
      set_controls({.is_paused = false, .rate = rate}, "resumed");
      if (was_paused) pace_.hurry();
      break;
    case Verb::rate:
      set_controls({.is_paused = was_paused, .rate = command.rate},
                   command.rate > 0
                       ? std::format("the rate is capped at {} a second", show_count(command.rate, "record"))
                   : command.rate == Controls::rate_of_job_file ? "the rate follows the job file"
                                                                : "the rate has no cap");
      // The open epoch may have half a minute to go at full speed.
      if (open_ && command.rate != rate && pace_.cap()) open_->cut(effects_);
      break;
    case Verb::flush:
      flush_.emplace();
      want_new_survey();
      break;
    case Verb::drain:
      members_.dismiss(command.worker, effects_);
      break;
  }
}

void JobMachine::set_controls(Controls controls, std::string announcement) {
  if (controls == state().controls) return;
  controls_write_ = ledger_.note_controls(controls);
  apply_rate_cap();
  effects_.emplace_back(Note{"control", std::move(announcement)});
}

void JobMachine::apply_rate_cap() {
  const std::int64_t rate = state().controls.rate;
  if (rate == Controls::rate_of_job_file) {
    pace_.set_cap(settings_.records_per_second);
  } else {
    pace_.set_cap(rate > 0 ? std::optional(rate) : std::nullopt);
  }
}

void JobMachine::advance_flush() {
  if (!flush_ || !flush_->ends || flush_->epoch) return;
  std::erase_if(*flush_->ends, [this](const auto& end) { return positions_.at(end.first).offset >= end.second; });
  if (flush_->ends->empty()) {
    flush_->epoch = ledger_.accepted_epoch();
  } else {
    pace_.hurry();
  }
}

}  // namespace penstock::coordinator
