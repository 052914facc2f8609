#include "tests/simulation/coordinator_node.hpp"

#include <ranges>

namespace penstock::simulation {

using namespace coordinator;

CoordinatorNode::CoordinatorNode(World& world, std::string name, Network& network, Kafka& kafka,
                                 Destination& destination, MachineSettings settings)
    : Node(world, std::move(name)),
      network_(network),
      kafka_(kafka),
      destination_(destination),
      settings_(std::move(settings)) {}

void CoordinatorNode::ask(Queue& lane, auto call, auto then) {
  lane.emplace_back([this, generation = generation_, call = std::move(call), then = std::move(then)] {
    after(world_.latency(), [this, generation, result = call(), then] {
      if (generation == generation_) then(result);
    });
  });
  if (lane.size() == 1) run_next(lane);
}

void CoordinatorNode::run_next(Queue& lane) {
  after(world_.latency(), [this, &lane] {
    lane.front()();
    lane.pop_front();
    if (!lane.empty()) run_next(lane);
  });
}

void CoordinatorNode::on_election(bool is_leader) {
  if (std::exchange(is_elected_, is_leader) == is_leader) return;
  is_leader ? recover() : step_down("lost the election");
}

void CoordinatorNode::drain() { machine_ ? handle(Drain{}) : kill(); }

void CoordinatorNode::on_kill() {
  network_.forget(*this);
  machine_.reset();
  joins_.clear();
  recover_at_.reset();
  is_elected_ = false;
  for (Queue* lane : {&source_lane_, &log_lane_, &sink_lane_}) lane->clear();
}

void CoordinatorNode::on_tick() {
  if (recover_at_ && world_.now() >= *recover_at_) recover();
  handle(Tick{});
  if (!machine_ || world_.below(20) > 0) return;
  ask(
      log_lane_, [this] { return kafka_.has_newer_writer(token_); },
      [this](bool is_fenced) {
        if (is_fenced) step_down("another process has written");
      });
}

void CoordinatorNode::on_message(PeerId peer, const Message& message) {
  if (const auto* join = std::get_if<Join>(&message)) joins_[peer] = *join;
  handle(Received{peer, message});
}

void CoordinatorNode::on_disconnected(PeerId peer) {
  joins_.erase(peer);
  handle(Disconnected{peer});
}

void CoordinatorNode::recover() {
  recover_at_.reset();
  const auto take_over = [this] {
    token_ = kafka_.take_over();
    return kafka_.state();
  };
  ask(log_lane_, take_over, [this](const JobState& state) {
    settings_.needs_versions = publisher_->needs_versions();
    machine_.emplace(settings_, state);
    handle(Tick{});
    for (const auto& [peer, join] : joins_) handle(Received{peer, join});
  });
}

void CoordinatorNode::step_down(std::string_view why) {
  trace(std::format("steps down: {}", why));
  ++generation_;
  if (machine_) {
    for (const PeerId peer : std::exchange(joins_, {}) | std::views::keys) network_.cut(peer);
  }
  machine_.reset();
  recover_at_ = is_elected_ ? std::optional(world_.now() + 1s) : std::nullopt;
}

void CoordinatorNode::handle(const Event& event) {
  if (!machine_) return;
  for (const Effect& effect : machine_->handle(event, now())) perform(effect);
}

void CoordinatorNode::perform(const Effect& effect) {
  const auto tell = [this](const Event& event) { handle(event); };
  const auto survey = [this] {
    return Surveyed{world_.fault(30) ? fail(Cure::retry, "no broker answers") : Result<Survey>(kafka_.survey())};
  };
  std::visit(
      Overloaded{
          [&](const Send& send) { network_.send(*this, send.to, send.message); },
          [&](const Disconnect& disconnect) { network_.cut(disconnect.peer); },
          [&](const TakeSurvey&) { ask(source_lane_, survey, tell); },
          [&](const PrepareSink&) {
            ask(
                sink_lane_, [this, state = machine_->state()] { return SinkPrepared{publisher_->prepare(state)}; },
                tell);
          },
          [&](const CheckOutputs& check) {
            const auto are_present = [](const std::vector<std::string>& lost) { return lost.empty(); };
            ask(
                sink_lane_,
                [=, this] {
                  return OutputsChecked{check.attempt, publisher_->find_lost(check.outputs).transform(are_present)};
                },
                tell);
          },
          [&](const StoreState& store) {
            const auto write = [this, store] {
              const Result<> stored = kafka_.store(token_, store.state);
              destination_.check(false);
              return stored;
            };
            ask(log_lane_, write,
                [this](const Result<>& stored) { stored ? handle(Stored{}) : step_down(stored.error().message); });
          },
          [&](const Publish& publish) {
            ask(
                sink_lane_,
                [this, publish] { return Published{publisher_->publish(publish.outputs).and_then(refuse_loss)}; },
                tell);
          },
          [&](const Sweep& sweep) {
            ask(
                sink_lane_, [this, sweep] { return publisher_->sweep(kafka_.state().identity.instance, sweep.below); },
                [](const Result<>&) {});
          },
          [&](const CommitGroupOffsets& commit) { destination_.check_visible(commit.offsets); },
          [&](const Note& note) { trace(note.text); },
          [&](const Finish& finish) {
            PROMISE(finish.outcome, "the job stopped: {}", finish.outcome.error().message);
            after(world_.latency(), [this] { kill(); });
          }},
      effect);
}

}  // namespace penstock::simulation
