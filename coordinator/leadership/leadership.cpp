#include "coordinator/leadership/leadership.hpp"

#include <ranges>

namespace penstock::coordinator {
namespace {

/// Long enough for a deposed leader to hear of it, rather than fence its successor.
constexpr Duration recovery_delay = 1s;
constexpr Duration fence_check_interval = 2s;

}  // namespace

void Leadership::ask(Service service, auto call, auto then) {
  host_.call(service,
             [this, generation = generation_, call = std::move(call), then = std::move(then)]() mutable -> Task {
               return [this, generation, result = call(), then = std::move(then)]() mutable {
                 if (generation == generation_) then(std::move(result));
               };
             });
}

void Leadership::on_election(bool is_elected) {
  if (std::exchange(is_elected_, is_elected) == is_elected || is_finished_) return;
  if (!is_elected) {
    step_down("lost the election");
    return;
  }
  recover_at_ = host_.now().steady;
  on_tick();
}

void Leadership::on_message(PeerId peer, const Message& message) {
  if (const auto* join = std::get_if<Join>(&message)) joins_[peer] = *join;
  handle(Received{.from = peer, .message = message});
}

void Leadership::on_disconnected(PeerId peer) {
  joins_.erase(peer);
  handle(Disconnected{peer});
}

void Leadership::on_tick() {
  const SteadyTime now = host_.now().steady;
  if (recover_at_ && now >= *recover_at_) {
    recover_at_.reset();
    ask(
        Service::log, [this] { return host_.take_over(); },
        [this](Result<JobState> state) { on_recovered(std::move(state)); });
  }
  handle(Tick{});
  if (machine_ && now >= check_fence_at_) check_fence();
}

Result<> Leadership::command(const Command& command) {
  TRY(machine_->check(command));
  handle(Commanded{command});
  return {};
}

void Leadership::drain() {
  is_draining_ = true;
  machine_ ? handle(Drain{}) : finish({});
}

void Leadership::on_recovered(Result<JobState> state) {
  if (!state) {
    state.error().cure == Cure::retry ? step_down(state.error().message) : finish(std::unexpected(state.error()));
    return;
  }
  machine_.emplace(settings_, *std::move(state));
  check_fence_at_ = host_.now().steady + fence_check_interval;
  handle(Tick{});
  for (const auto& [peer, join] : joins_) handle(Received{.from = peer, .message = join});
}

void Leadership::step_down(std::string_view why) {
  host_.note({"leader", std::format("not leading: {}", why), log::Level::warning});
  ++generation_;
  if (machine_) {
    // That makes them drop this term's work.
    for (const PeerId peer : std::exchange(joins_, {}) | std::views::keys) host_.disconnect(peer);
  }
  machine_.reset();
  recover_at_ = is_elected_ ? std::optional(host_.now().steady + recovery_delay) : std::nullopt;
  if (is_draining_) finish(fail(Cure::retry, "the drain was cut short; the next leader finishes it"));
}

void Leadership::check_fence() {
  check_fence_at_ = SteadyTime::max();
  ask(
      Service::log, [this] { return host_.has_newer_writer(); },
      [this](const Result<bool>& is_fenced) {
        check_fence_at_ = host_.now().steady + fence_check_interval;
        if (is_fenced == true) step_down("another leader, or `penstock offsets`, has written to the commit log");
      });
}

void Leadership::finish(Result<> outcome) {
  ++generation_;
  machine_.reset();
  recover_at_.reset();
  if (!std::exchange(is_finished_, true)) host_.finish(std::move(outcome));
}

void Leadership::handle(const Event& event) {
  if (!machine_) return;
  for (Effect& effect : machine_->handle(event, host_.now())) {
    std::visit([this](auto& each) { this->perform(std::move(each)); }, effect);
  }
}

void Leadership::perform(TakeSurvey survey) {
  ask(
      Service::source,
      [this, survey, known = machine_->state().topic_ids] { return host_.survey(known, survey.must_be_new); },
      [this](Result<Survey> found) { handle(Surveyed{std::move(found)}); });
}

void Leadership::perform(PrepareSink /*prepare*/) {
  ask(
      Service::sink, [this, state = machine_->state()] { return host_.sink().prepare(state); },
      [this](Result<> outcome) { handle(SinkPrepared{std::move(outcome)}); });
}

void Leadership::perform(CheckOutputs check) {
  ask(
      Service::sink,
      [this, outputs = std::move(check.outputs)]() -> Result<bool> {
        return TRY(host_.sink().find_lost(outputs)).empty();
      },
      [this, attempt = check.attempt](Result<bool> are_present) {
        handle(OutputsChecked{attempt, std::move(are_present)});
      });
}

void Leadership::perform(Settle settle) {
  ask(
      Service::sink,
      [this, settle = std::move(settle)]() mutable {
        return host_.sink().settle(settle.state, std::move(settle.epoch), host_.now().wall);
      },
      [this](Result<Settlement> settlement) { handle(Settled{std::move(settlement)}); });
}

void Leadership::perform(StoreState store) {
  ask(
      Service::log, [this, store = std::move(store)] { return host_.store(store); },
      [this](const Result<>& stored) { stored ? handle(Stored{}) : step_down(stored.error().message); });
}

void Leadership::perform(Publish publish) {
  ask(
      Service::sink,
      [this, publish = std::move(publish)] { return host_.sink().publish(publish.outputs).and_then(refuse_loss); },
      [this](Result<> outcome) { handle(Published{std::move(outcome)}); });
}

void Leadership::perform(Conclude conclude) {
  ask(
      Service::sink,
      [this, conclude = std::move(conclude)] { return host_.sink().conclude(conclude.state, conclude.watermark); },
      [this](Result<Book> book) { handle(Concluded{std::move(book)}); });
}

void Leadership::perform(Announce announce) {
  ask(
      Service::catalog,
      [this, announce = std::move(announce)] { return host_.catalog().announce(announce.names, announce.is_first); },
      [this](Result<Refusals> outcome) { handle(Announced{std::move(outcome)}); });
}

void Leadership::perform(Sweep sweep) {
  ask(
      Service::sink,
      [this, sweep, instance = machine_->state().identity.instance] {
        return host_.sink().sweep(instance, sweep.below);
      },
      [this](const Result<>& swept) {
        if (!swept) host_.note({"retry", swept.error().message, log::Level::warning});
      });
}

void Leadership::perform(CommitGroupOffsets commit) {
  ask(
      Service::source, [this, commit = std::move(commit)] { return host_.set_group_offsets(commit.offsets); },
      [this](const Result<>& committed) {
        const std::string fault = committed.error_or(Error{}).message;
        if (std::exchange(group_fault_, fault) != fault && !fault.empty())
          host_.note({"retry", "lag tools will be behind: " + fault, log::Level::warning});
      });
}

// By way of the lanes, so that the last sweep and the group's offsets are done.
void Leadership::perform(Finish end) {
  host_.call(Service::sink, [this, end = std::move(end)]() -> Task {
    return [this, end] {
      host_.call(Service::source, [this, end]() -> Task { return [this, end] { finish(end.outcome); }; });
    };
  });
}

}  // namespace penstock::coordinator
