#include "coordinator/coordinator.hpp"

#include <ranges>

namespace penstock::coordinator {
namespace {

/// Long enough for a deposed leader to hear of it, rather than fence its successor.
constexpr Duration recovery_delay = 1s;
constexpr Duration fence_check_interval = 2s;
constexpr Duration first_state_lifetime = 10s;

}  // namespace

Result<std::unique_ptr<Coordinator>> Coordinator::start(ActorSystem& system, Options options) {
  Services services = TRY(Services::connect(options.job));
  auto coordinator = std::make_unique<Coordinator>(system, std::move(options), std::move(services));
  Coordinator& self = *coordinator;
  const Job& job = self.options_.job;
  TRY(self.check_before_election());
  TRY(self.services_.log.create_topics());
  log::info("job '{}': listening for workers on {}", job.name, to_string(self.options_.listener.address));
  self.announce_standby_at_ = steady_now() + 1s;
  self.actor_.start(self, std::clamp<Duration>(job.trigger.interval / 5, 10ms, 100ms));
  self.actor_.accept_from(std::move(self.options_.listener));
  const KafkaNames names(job.state);
  self.election_ =
      TRY(kafka::Election::join(job.state.kafka, names.leader, names.log.topic, [&self](const Result<bool>& leads) {
        self.actor_.post(
            [&self, leads] { leads ? self.on_election(*leads) : self.finish(std::unexpected(leads.error())); });
      }));
  return coordinator;
}

Coordinator::Coordinator(ActorSystem& system, Options options, Services services)
    : options_(std::move(options)),
      services_(std::move(services)),
      machine_settings_{.job = options_.job.file,
                        .state_cluster = services_.log.cluster_id(),
                        .interval = options_.job.trigger.interval,
                        .max_offsets = options_.job.trigger.max_offsets,
                        .records_per_second = options_.job.trigger.records_per_second,
                        .needs_versions = services_.sink->needs_versions()},
      candidate_(candidate_of(options_.job, services_.source)),
      actor_(system, options_.keys) {}

Coordinator::~Coordinator() { actor_.stop(); }

Result<> Coordinator::check_before_election() {
  std::optional<JobState> stored = TRY(services_.log.peek());
  const TopicIds known = stored ? stored->topic_ids : TopicIds();
  if (stored) TRY(check_identity(*stored, candidate_));
  TRY(services_.sink->check(stored));
  const Survey survey = TRY(services_.source.survey(known));
  TRY(services_.source.check_topics_exist(known, survey));
  if (survey.topic_ids.empty()) log::warning("no topic matches topic_pattern yet");
  if (options_.until_end) machine_settings_.ends = TRY(services_.source.resolve(Edge::latest, survey));
  if (!stored) {
    Result<JobState> first = first_state(options_.job, services_, survey);
    checked_at_ = steady_now();
    if (first) {
      first_state_ = *std::move(first);
      return {};
    }
    // The signs of an earlier run may be those of a coordinator that started a moment ago.
    stored = TRY(services_.log.peek());
    if (!stored) return std::unexpected(first.error());
  }
  candidate_.digest_at_start = stored->revision.digest;
  TRY(adopt(*stored, candidate_, wall_now()));
  return {};
}

void Coordinator::ask(Lane& lane, auto call, auto then) {
  lane.post([this, generation = generation_, call = std::move(call), then = std::move(then)]() mutable {
    actor_.post([this, generation, result = call(), then = std::move(then)]() mutable {
      if (generation == generation_) then(std::move(result));
    });
  });
}

void Coordinator::drain() {
  actor_.post([this] {
    is_draining_ = true;
    machine_ ? handle(Drain{}) : finish({});
  });
}

void Coordinator::on_message(PeerId peer, Message message) {
  if (const auto* join = std::get_if<Join>(&message)) joins_[peer] = *join;
  handle(Received{.from = peer, .message = std::move(message)});
}

void Coordinator::on_disconnected(PeerId peer) {
  joins_.erase(peer);
  handle(Disconnected{peer});
}

void Coordinator::on_tick() {
  const SteadyTime now = steady_now();
  if (announce_standby_at_ && now >= *announce_standby_at_) {
    announce_standby_at_.reset();
    log::info("standing by: another coordinator leads, or died in the last 6 s");
  }
  if (recover_at_ && now >= *recover_at_) {
    recover_at_.reset();
    ask(log_lane_, [this] { return recover(); }, [this](Result<JobState> state) { on_recovered(std::move(state)); });
  }
  handle(Tick{});
  if (!machine_) return;
  if (now >= check_fence_at_) check_fence();
  if (now >= draw_at_) {
    draw_at_ = now + 250ms;
    log::show_progress(progress_line_.update(machine_->progress(), now));
  }
}

void Coordinator::on_election(bool is_leader) {
  if (std::exchange(is_elected_, is_leader) == is_leader || is_finished_) return;
  if (!is_leader) {
    step_down("lost the election");
    return;
  }
  announce_standby_at_.reset();
  recover_at_ = steady_now();
  on_tick();
}

// On the log's lane.
Result<JobState> Coordinator::recover() {
  std::optional<JobState> stored = TRY(services_.log.take_over());
  std::optional<JobState> first = std::exchange(first_state_, std::nullopt);
  if (!stored) {
    if (first && steady_now() - checked_at_ < first_state_lifetime) return *std::move(first);
    Services own = TRY(Services::connect(options_.job));
    return first_state(options_.job, own, TRY(own.source.survey({})));
  }
  const bool is_new_revision = stored->revision.digest != candidate_.digest;
  JobState state = TRY(adopt(*std::move(stored), candidate_, wall_now()));
  if (is_new_revision) {
    log::info("the job file has changed, and applies from here on");
    if (const Result<> applied = services_.log.apply_history_limit(); !applied)
      log::warning("{}", applied.error().message);
  }
  return state;
}

void Coordinator::on_recovered(Result<JobState> state) {
  if (!state) {
    state.error().cure == Cure::retry ? step_down(state.error().message) : finish(std::unexpected(state.error()));
    return;
  }
  machine_.emplace(machine_settings_, *std::move(state));
  check_fence_at_ = steady_now() + fence_check_interval;
  handle(Tick{});
  for (const auto& [peer, join] : joins_) handle(Received{.from = peer, .message = join});
}

void Coordinator::step_down(std::string_view why) {
  log::warning("not leading: {}", why);
  log::show_progress("");
  ++generation_;
  if (machine_) {
    // That makes them drop this term's work.
    for (const PeerId peer : std::exchange(joins_, {}) | std::views::keys) actor_.disconnect(peer);
  }
  machine_.reset();
  recover_at_ = is_elected_ ? std::optional(steady_now() + recovery_delay) : std::nullopt;
  if (is_draining_) finish(fail(Cure::retry, "the drain was cut short; the next leader finishes it"));
}

void Coordinator::check_fence() {
  check_fence_at_ = SteadyTime::max();
  ask(
      log_lane_, [this] { return services_.log.has_newer_writer(); },
      [this](const Result<bool>& is_fenced) {
        check_fence_at_ = steady_now() + fence_check_interval;
        if (is_fenced == true) step_down("another leader, or `penstock offsets`, has written to the commit log");
      });
}

void Coordinator::finish(Result<> outcome) {
  ++generation_;
  machine_.reset();
  recover_at_.reset();
  announce_standby_at_.reset();
  log::show_progress("");
  if (!std::exchange(is_finished_, true)) options_.on_finished(std::move(outcome));
}

void Coordinator::handle(const Event& event) {
  if (!machine_) return;
  for (Effect& effect : machine_->handle(event, Now::read())) {
    std::visit([this](auto& each) { this->perform(std::move(each)); }, effect);
  }
}

void Coordinator::perform(TakeSurvey survey) {
  ask(
      source_lane_,
      [this, survey, known = machine_->state().topic_ids] {
        return survey.must_be_new ? services_.source.survey(known) : services_.source.glance(known);
      },
      [this](Result<Survey> found) { handle(Surveyed{std::move(found)}); });
}

void Coordinator::perform(PrepareSink /*prepare*/) {
  ask(
      sink_lane_, [this, state = machine_->state()] { return services_.sink->prepare(state); },
      [this](Result<> outcome) { handle(SinkPrepared{std::move(outcome)}); });
}

void Coordinator::perform(CheckOutputs check) {
  ask(
      sink_lane_,
      [this, outputs = std::move(check.outputs)]() -> Result<bool> {
        return TRY(services_.sink->find_lost(outputs)).empty();
      },
      [this, attempt = check.attempt](Result<bool> are_present) {
        handle(OutputsChecked{attempt, std::move(are_present)});
      });
}

void Coordinator::perform(StoreState store) {
  ask(
      log_lane_, [this, store = std::move(store)] { return services_.log.store(store.state, store.history); },
      [this](const Result<>& stored) { stored ? handle(Stored{}) : step_down(stored.error().message); });
}

void Coordinator::perform(Publish publish) {
  ask(
      sink_lane_,
      [this, publish = std::move(publish)] { return services_.sink->publish(publish.outputs).and_then(refuse_loss); },
      [this](Result<> outcome) { handle(Published{std::move(outcome)}); });
}

void Coordinator::perform(Sweep sweep) {
  sink_lane_.post([this, sweep, instance = machine_->state().identity.instance] {
    if (const Result<> swept = services_.sink->sweep(instance, sweep.below); !swept)
      log::warning("{}", swept.error().message);
  });
}

void Coordinator::perform(CommitGroupOffsets commit) {
  source_lane_.post([this, commit = std::move(commit)] {
    const std::string fault = services_.source.set_group_offsets(commit.offsets).error_or(Error{}).message;
    if (std::exchange(group_fault_, fault) != fault && !fault.empty())
      log::warning("lag tools will be behind: {}", fault);
  });
}

void Coordinator::perform(Finish end) {
  // By way of the lanes, so that the last sweep and the group's offsets are done.
  sink_lane_.post([this, end = std::move(end)] {
    source_lane_.post([this, end] { actor_.post([this, end] { finish(end.outcome); }); });
  });
}

}  // namespace penstock::coordinator
