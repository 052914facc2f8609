#include "coordinator/machine/job_machine.hpp"

#include <algorithm>

#include "common/base/utility.hpp"
#include "coordinator/machine/gaps.hpp"

namespace penstock::coordinator {
namespace {

using Stage = OpenEpoch::Stage;

/// Whatever the trigger, so that a deleted topic or a backlog is noticed.
constexpr Duration survey_interval = 2s;
/// An obstacle that passes sooner is not worth a write to the log.
constexpr Duration obstacle_delay = 2s;
/// A fault may name another file with each attempt.
constexpr Duration obstacle_repeat_delay = 10s;
constexpr Duration slow_slot_delay = 30s;
/// Under a cap on the rate, so that its bursts are short.
constexpr std::int64_t capped_epochs_per_second = 4;

std::optional<Offset> epoch_offsets_max(const MachineSettings& settings) {
  if (!settings.records_per_second) return settings.max_offsets;
  return std::clamp<Offset>(*settings.records_per_second / capped_epochs_per_second, 1,
                            settings.max_offsets.value_or(INT64_MAX));
}

}  // namespace

JobMachine::JobMachine(MachineSettings settings, JobState recovered)
    : settings_(std::move(settings)),
      ledger_(std::move(recovered)),
      members_({.term = state().term,
                .job = settings_.job,
                .job_digest = state().revision.digest,
                .state_cluster = settings_.state_cluster,
                .identity = state().identity}),
      planner_(settings_.interval, epoch_offsets_max(settings_)),
      attempt_ids_(state().term),
      versions_(state().version_ceiling_ms),
      positions_(state().positions) {}

Effects JobMachine::handle(const Event& event, Now now) {
  if (is_finished_) return {};
  now_ = now;
  std::visit([this](const auto& each) { on(each); }, event);
  advance();
  return std::exchange(effects_, {});
}

void JobMachine::on(const Tick& /*tick*/) {
  for (const PeerId worker : members_.silent_workers(now_.steady)) {
    lose_worker(worker, "stopped answering");
    effects_.emplace_back(Disconnect{worker});
  }
}

void JobMachine::on(const Drain& /*drain*/) {
  if (!ending_) ending_.emplace();
}

void JobMachine::on(const Received& received) {
  const PeerId from = received.from;
  std::visit(Overloaded{[&](const Join& join) { members_.on_join(from, join, now_.steady, effects_); },
                        [&](const Heartbeat& heartbeat) {
                          members_.on_heartbeat(from, heartbeat, now_.steady, effects_);
                          if (open_) open_->on_heartbeat(from, heartbeat, now_.steady, effects_);
                        },
                        [&](const Acknowledgement& acknowledgement) {
                          if (open_) open_->on_acknowledgement(from, acknowledgement, now_.steady, effects_);
                        },
                        [&](const Failure& failure) { on_failure(from, failure); }, [](const auto&) {}},
             received.message);
}

void JobMachine::on(const Disconnected& disconnected) { lose_worker(disconnected.peer, "left"); }

void JobMachine::lose_worker(PeerId worker, std::string_view why) {
  members_.remove(worker, why, effects_);
  if (open_ && open_->on_worker_lost(worker, now_.steady)) want_new_survey();
}

void JobMachine::on_failure(PeerId worker, const Failure& failure) {
  OpenEpoch::Work* work = open_ ? open_->find(failure.attempt, Stage::running) : nullptr;
  if (work == nullptr) return;
  if (failure.error.cure != Cure::retry) {
    stop(failure.error);
    return;
  }
  OpenEpoch::fail(*work, std::format("the worker {}: {}", members_.name_of(worker), failure.error.message),
                  now_.steady);
  want_new_survey();
}

void JobMachine::on(const SinkPrepared& prepared) {
  is_sink_ready_ = prepared.outcome.has_value();
  sink_fault_ = prepared.outcome.error_or(Error{}).message;
  if (is_sink_ready_) {
    want_new_survey();
  } else if (prepared.outcome.error().cure == Cure::retry) {
    prepare_sink_at_ = now_.steady + backoff(++sink_failures_);
  } else {
    stop(prepared.outcome.error());
  }
}

void JobMachine::on(const OutputsChecked& checked) {
  OpenEpoch::Work* work = open_ ? open_->find(checked.attempt, Stage::checking) : nullptr;
  if (work == nullptr) return;
  if (checked.are_present == true) {
    work->stage = Stage::acknowledged;
    work->fault.clear();
    planner_.learn(work->assignment, work->acknowledgement);
  } else {
    const std::string missing = std::format("what the worker {} flushed is not there", members_.name_of(work->worker));
    OpenEpoch::fail(*work, checked.are_present ? missing : checked.are_present.error().message, now_.steady);
  }
  if (checked.are_present && members_.on_outputs_checked(work->worker, *checked.are_present, effects_)) {
    open_->on_worker_lost(work->worker, now_.steady);
  }
  if (open_->is_acknowledged() || open_->has_waiting_work()) want_new_survey();
}

void JobMachine::on(const Stored& /*stored*/) {
  const bool begins_term = !ledger_.has_stored_term();
  ledger_.on_stored(effects_);
  if (std::exchange(awaits_store_, false)) want_new_survey();
  if (!begins_term) return;
  effects_.emplace_back(Note{.text = std::format("leading in term {}, after epoch {}", state().term, state().epoch)});
  sweep();
}

void JobMachine::on(const Published& published) {
  if (const Result<> outcome = ledger_.on_published(published.outcome, now_.steady, effects_); !outcome) {
    stop(outcome.error());
  }
  if (published.outcome) sweep();
}

void JobMachine::on(const Surveyed& surveyed) {
  is_surveying_ = false;
  if (!surveyed.survey) {
    survey_fault_ = surveyed.survey.error().message;
    survey_at_ = now_.steady + backoff(++survey_failures_);
    return;
  }
  survey_fault_.clear();
  survey_failures_ = 0;
  if (is_survey_outdated_) return;
  survey_at_ = now_.steady + survey_interval;
  if (const Result<> outcome = act_on(*surveyed.survey); !outcome) stop(outcome.error());
}

Result<> JobMachine::act_on(const Survey& survey) {
  TRY(check_topics(state().topic_ids, survey));
  if (open_ && open_->is_acknowledged()) close_epoch();
  if (ending_) return {};
  add_new_partitions(survey);
  std::vector<Range> pending = pending_ranges(survey);
  offsets_pending_ = total_size(pending);
  TRY(check_positions(resting_positions(), survey));
  if (open_) {
    retry();
  } else if (pending.empty() && settings_.ends && is_sink_ready_) {
    ending_.emplace();
  } else if (can_plan()) {
    plan(std::move(pending));
  }
  return {};
}

void JobMachine::close_epoch() {
  for (const OpenEpoch::Work& work : open_->work()) offsets_acknowledged_ += work.offsets_read;
  if (settings_.needs_versions) versions_.give_back(open_->next_version());
  if (std::optional<Epoch> epoch = open_->close()) {
    if (const auto cap = settings_.records_per_second)
      capped_until_ = planned_at_ + Duration{epoch->counts().records * 1000 / *cap};
    move_past(*epoch, positions_);
    ledger_.accept(*std::move(epoch));
    // That makes room, so the same survey can plan the next epoch.
    advance_ledger(false);
  }
  open_.reset();
  if (planner_.is_behind() || settings_.ends) plan_at_ = now_.steady;
}

void JobMachine::add_new_partitions(const Survey& survey) {
  std::optional<TopicIds> known;
  for (const auto& [partition, bounds] : survey.bounds) {
    if (positions_.contains(partition)) continue;
    if (!known) known = state().topic_ids;
    // What has expired from a new partition of a topic that we follow is a gap like any other.
    const Offset start = known->contains(partition.topic) ? 0 : bounds.earliest;
    positions_[partition] = {.offset = start};
    ledger_.add_partition(partition, survey.topic_ids.at(partition.topic), start);
    effects_.emplace_back(
        Note{.text = std::format("found {}, and reading it from its beginning", to_string(partition))});
  }
}

// A slot may be well past the start of its range, so that start may expire without harm.
Positions JobMachine::resting_positions() const {
  Positions resting = positions_;
  if (!open_) return resting;
  for (const OpenEpoch::Work& work : open_->work()) {
    if (work.stage == Stage::waiting) continue;
    for (const Range& range : work.assignment.ranges) resting.erase(range.partition);
  }
  return resting;
}

std::vector<Range> JobMachine::pending_ranges(const Survey& survey) const {
  std::vector<Range> pending;
  for (const auto& [partition, bounds] : survey.bounds) {
    const auto [begin, leader_epoch] = positions_.at(partition);
    Offset end = bounds.end;
    if (settings_.ends) end = settings_.ends->contains(partition) ? std::min(end, settings_.ends->at(partition)) : 0;
    if (begin < end) pending.emplace_back(partition, begin, end, leader_epoch);
  }
  return pending;
}

void JobMachine::plan(std::vector<Range> pending) {
  const std::vector<SlotId> slots = members_.usable_slots();
  if (now_.steady < plan_at_ && !planner_.is_backlog(offsets_pending_, slots.size())) return;
  const std::optional<VersionWindow> versions = pending.empty() ? VersionWindow{} : grant_versions();
  if (!versions) return;
  planned_at_ = now_.steady;
  plan_at_ = now_.steady + settings_.interval;
  if (pending.empty()) return;
  const Assignment common{.planned_at_ms = now_.wall,
                          .read_for_ms = planner_.read_time(),
                          .job_totals = state().totals,
                          .versions = *versions};
  open_.emplace(planner_.plan(std::move(pending), slots), common, attempt_ids_, now_.steady, effects_);
}

void JobMachine::retry() {
  if (!can_retry()) return;
  if (const auto versions = grant_versions())
    open_->retry(members_.usable_slots(), *versions, attempt_ids_, now_.steady, effects_);
}

std::optional<VersionWindow> JobMachine::grant_versions() {
  if (!settings_.needs_versions) return VersionWindow{};
  const std::optional<VersionWindow> window = versions_.grant(now_.wall, ledger_.stored_version_ceiling());
  awaits_store_ = !window;
  if (awaits_store_) ledger_.store_soon();
  return window;
}

void JobMachine::advance() {
  if (ending_ && open_) {
    // The epoch needs every acknowledgement. Rather than retry or wait, leave its records in Kafka.
    open_->has_waiting_work() || open_->is_held_up() ? open_.reset() : open_->cut(effects_);
  }
  if (ledger_.has_stored_term() && !ending_) {
    members_.welcome(now_.steady, effects_);
    if (now_.steady >= prepare_sink_at_) {
      prepare_sink_at_ = SteadyTime::max();
      effects_.emplace_back(PrepareSink{});
    }
  }
  report_obstacle();
  advance_ledger(ending_ && !open_);
  if (wants_survey()) {
    is_surveying_ = true;
    is_survey_outdated_ = false;
    effects_.emplace_back(TakeSurvey{.must_be_new = open_.has_value()});
  }
  if (ending_ && !open_ && ledger_.is_settled()) {
    is_finished_ = true;
    sweep();
    effects_.emplace_back(Finish{*ending_});
  }
}

void JobMachine::advance_ledger(bool is_ending) {
  if (settings_.needs_versions) ledger_.note_version_ceiling(versions_.ceiling(now_.wall, is_ending));
  ledger_.advance(now_, is_ending, effects_);
}

bool JobMachine::can_plan() const {
  return !open_ && !ending_ && is_sink_ready_ && !awaits_store_ && ledger_.has_room() && members_.has_usable_slot() &&
         now_.steady >= capped_until_;
}

bool JobMachine::can_retry() const {
  return !awaits_store_ && open_->has_waiting_work(now_.steady) && !open_->free_among(members_.usable_slots()).empty();
}

bool JobMachine::wants_survey() const {
  if (is_surveying_ || !ledger_.has_stored_term() || (ending_ && !open_)) return false;
  if (survey_failures_ > 0) return now_.steady >= survey_at_;
  if (is_survey_outdated_ || now_.steady >= survey_at_) return true;
  return open_ ? can_retry() : can_plan() && now_.steady >= plan_at_;
}

void JobMachine::want_new_survey() { is_survey_outdated_ = true; }

void JobMachine::sweep() {
  const AttemptId unacknowledged = open_ ? open_->oldest_attempt() : attempt_ids_.peek();
  effects_.emplace_back(Sweep{.below = ledger_.oldest_attempt().value_or(unacknowledged)});
}

void JobMachine::stop(const Error& error) {
  open_.reset();
  if (ending_ && !*ending_) return;
  ending_ = std::unexpected(error);
  ledger_.note_stop(error.message);
}

std::string JobMachine::obstacle() const {
  if (!ledger_.publish_fault().empty()) return ledger_.publish_fault();
  if (!survey_fault_.empty()) return survey_fault_;
  if (ending_) return "";
  if (!sink_fault_.empty()) return sink_fault_;
  if (!members_.has_usable_slot()) return "no worker has joined";
  if (!open_) return "";
  for (const OpenEpoch::Work& work : open_->work()) {
    if (!work.waiting_for.empty()) return work.waiting_for;
  }
  for (const OpenEpoch::Work& work : open_->work()) {
    if (!work.fault.empty()) return work.fault;
    if (work.stage == Stage::running && now_.steady - work.progressed_at > slow_slot_delay) {
      return std::format("the worker {} is slow to read or flush", members_.name_of(work.worker));
    }
  }
  return "";
}

void JobMachine::report_obstacle() {
  const std::string current = obstacle();
  if (current.empty()) {
    if (!std::exchange(obstacle_, "").empty() && !ending_) effects_.emplace_back(Note{.text = "the wait is over"});
    report_at_.reset();
  } else if (!report_at_) {
    report_at_ = now_.steady + obstacle_delay;
  } else if (now_.steady >= *report_at_ && current != obstacle_) {
    report_at_ = now_.steady + obstacle_repeat_delay;
    obstacle_ = current;
    effects_.emplace_back(Note{log::Level::warning, "waiting: " + current});
  }
  ledger_.note_waiting(obstacle_);
}

Progress JobMachine::progress() const {
  Offset in_flight = 0;
  if (open_) {
    for (const OpenEpoch::Work& work : open_->work()) in_flight += work.offsets_read;
  }
  return {.offsets_read = offsets_acknowledged_ + in_flight,
          .lag = std::max<Offset>(0, offsets_pending_ - in_flight),
          .waiting_for = obstacle_};
}

}  // namespace penstock::coordinator
