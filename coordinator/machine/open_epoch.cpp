#include "coordinator/machine/open_epoch.hpp"

#include <algorithm>
#include <ranges>

namespace penstock::coordinator {
namespace {

constexpr Duration resend_delay = 1s;

bool is_prefix(const CountedRange& read, const Range& assigned) {
  const Range& range = read.range;
  return range.partition == assigned.partition && range.begin == assigned.begin && range.begin <= range.end &&
         range.end <= assigned.end;
}

}  // namespace

OpenEpoch::OpenEpoch(const Placement& placement, const Assignment& common, AttemptIds& ids, SteadyTime now,
                     Effects& effects) {
  for (const auto& [slot, ranges] : placement) {
    Work& work = work_.emplace_back(common);
    work.assignment.ranges = ranges;
    start(work, slot, ids.take(), now, effects);
  }
}

void OpenEpoch::start(Work& work, SlotId slot, AttemptId attempt, SteadyTime now, Effects& effects) {
  work.assignment.attempt = attempt;
  work.assignment.slot = slot.index;
  work.worker = slot.worker;
  work.stage = Stage::running;
  work.due_at = now + resend_delay;
  work.progressed_at = now;
  effects.emplace_back(Send{work.worker, work.assignment});
}

void OpenEpoch::on_heartbeat(PeerId worker, const Heartbeat& heartbeat, SteadyTime now, Effects& effects) {
  for (Work& work : work_) {
    if (work.worker != worker || work.stage != Stage::running) continue;
    const auto running = std::ranges::find(heartbeat.running, work.assignment.attempt, &AttemptProgress::attempt);
    if (running == heartbeat.running.end()) {
      if (now < work.due_at) continue;
      work.due_at = now + resend_delay;
      effects.emplace_back(Send{worker, work.assignment});
    } else {
      if (running->offsets_read > work.offsets_read) work.progressed_at = now;
      work.offsets_read = std::max(work.offsets_read, running->offsets_read);
      work.waiting_for = running->waiting_for;
    }
    if (is_cut_) effects.emplace_back(Send{worker, Cut{work.assignment.attempt}});
  }
}

void OpenEpoch::on_acknowledgement(PeerId worker, const Acknowledgement& acknowledgement, SteadyTime now,
                                   Effects& effects) {
  Work* work = find(acknowledgement.attempt, Stage::running);
  if (work == nullptr || work->worker != worker) return;
  if (!std::ranges::equal(acknowledgement.ranges, work->assignment.ranges, is_prefix)) {
    fail(*work, "a worker acknowledged other ranges than it was given", now);
    return;
  }
  work->stage = Stage::checking;
  work->waiting_for.clear();
  work->acknowledgement = acknowledgement;
  work->offsets_read = 0;
  for (const CountedRange& read : acknowledgement.ranges) work->offsets_read += read.range.size();
  effects.emplace_back(CheckOutputs{.attempt = acknowledgement.attempt, .outputs = acknowledgement.outputs});
}

bool OpenEpoch::on_worker_lost(PeerId worker, SteadyTime now) {
  bool any = false;
  for (Work& work : work_) {
    if (work.worker != worker || work.stage != Stage::running) continue;
    fail(work, "", now);
    work.due_at = now;
    any = true;
  }
  return any;
}

OpenEpoch::Work* OpenEpoch::find(AttemptId attempt, Stage stage) {
  const auto found = std::ranges::find(work_, attempt, [](const Work& work) { return work.assignment.attempt; });
  return found != work_.end() && found->stage == stage ? &*found : nullptr;
}

void OpenEpoch::fail(Work& work, std::string fault, SteadyTime now) {
  work.stage = Stage::waiting;
  work.waiting_for.clear();
  work.offsets_read = 0;
  work.due_at = now + backoff(++work.failures);
  work.fault = std::move(fault);
}

std::set<SlotId> OpenEpoch::free_among(std::span<const SlotId> slots) const {
  std::set free(slots.begin(), slots.end());
  for (const Work& work : work_) {
    if (work.stage == Stage::running) free.erase({.worker = work.worker, .index = work.assignment.slot});
  }
  return free;
}

void OpenEpoch::retry(std::span<const SlotId> slots, VersionWindow versions, AttemptIds& ids, SteadyTime now,
                      Effects& effects) {
  std::set<SlotId> free = free_among(slots);
  for (Work& work : work_) {
    if (work.stage != Stage::waiting || now < work.due_at || free.empty()) continue;
    // The next worker in turn, since the fault may be this one's own.
    auto slot = free.lower_bound({.worker = work.worker + 1});
    if (slot == free.end()) slot = free.begin();
    work.assignment.versions = versions;
    start(work, free.extract(slot).value(), ids.take(), now, effects);
  }
}

void OpenEpoch::cut(Effects& effects) {
  if (std::exchange(is_cut_, true)) return;
  for (const Work& work : work_) {
    if (work.stage == Stage::running) effects.emplace_back(Send{work.worker, Cut{work.assignment.attempt}});
  }
}

bool OpenEpoch::is_acknowledged() const {
  return std::ranges::all_of(work_, [](const Work& work) { return work.stage == Stage::acknowledged; });
}

bool OpenEpoch::has_waiting_work(SteadyTime due_by) const {
  return std::ranges::any_of(work_,
                             [&](const Work& work) { return work.stage == Stage::waiting && work.due_at <= due_by; });
}

bool OpenEpoch::is_held_up() const {
  return std::ranges::any_of(work_, [](const Work& work) { return !work.waiting_for.empty(); });
}

// A retry's window begins above the attempts that were given up.
WallTime OpenEpoch::next_version() const {
  WallTime next;
  for (const Work& work : work_) {
    next = std::max({next, work.assignment.versions.begin_ms, work.acknowledgement.next_version_ms});
  }
  return next;
}

AttemptId OpenEpoch::oldest_attempt() const {
  return std::ranges::min(work_ | std::views::transform([](const Work& work) { return work.assignment.attempt; }));
}

std::optional<Epoch> OpenEpoch::close() const {
  INVARIANT(is_acknowledged());
  Epoch epoch{.planned_at_ms = work_.front().assignment.planned_at_ms};
  for (const Work& work : work_) {
    if (work.offsets_read == 0) continue;
    auto& ranges = epoch.acknowledgements.emplace_back(work.acknowledgement).ranges;
    std::erase_if(ranges, [](const CountedRange& read) { return read.range.size() == 0; });
  }
  return epoch.acknowledgements.empty() ? std::nullopt : std::optional(std::move(epoch));
}

}  // namespace penstock::coordinator
