#include "coordinator/offset_change.hpp"

#include <ranges>

#include "common/base/log.hpp"
#include "coordinator/machine/gaps.hpp"
#include "coordinator/machine/ledger.hpp"

namespace penstock::coordinator {
namespace {

constexpr std::size_t recent_jumps_max = 50;
constexpr Offset nowhere = -1;

/// A state on its way to new offsets.
class Draft {
 public:
  Draft(JobState state, Survey survey) : state_(std::move(state)), survey_(std::move(survey)) {}

  void accept_gaps() {
    for (const auto& [topic, cause] : replaced_topics(state_.topic_ids, survey_)) restart(topic, cause);
    for (const Gap& gap : find_gaps(state_.positions, survey_)) jump(gap.partition, gap.resume_at, gap.cause);
  }

  void move_to(const Offsets& offsets) {
    const auto replaced = replaced_topics(state_.topic_ids, survey_);
    for (const auto& [partition, offset] : offsets) {
      // Offsets into a topic that is gone mean nothing, so its other partitions cannot keep theirs.
      const auto known = state_.topic_ids.find(partition.topic);
      if (known == state_.topic_ids.end() || known->second != survey_.topic_ids.at(partition.topic)) {
        restart(partition.topic, replaced.contains(partition.topic) ? replaced.at(partition.topic) : "set");
      }
      jump(partition, offset, "set");
    }
  }

  const Survey& survey() const { return survey_; }
  JobState& state() { return state_; }
  std::vector<Jump> jumps() const { return jumps_ | std::views::values | std::ranges::to<std::vector>(); }

 private:
  void restart(const std::string& topic, const std::string& reason) {
    for (const auto& [partition, position] : Positions(state_.positions)) {
      if (partition.topic == topic && !survey_.bounds.contains(partition)) jump(partition, nowhere, reason);
    }
    for (const auto& [partition, bounds] : survey_.bounds) {
      if (partition.topic == topic) jump(partition, bounds.earliest, reason);
    }
    state_.topic_ids[topic] = survey_.topic_ids.at(topic);
    if (state_.topic_ids[topic].empty()) state_.topic_ids.erase(topic);
  }

  void jump(const Partition& partition, Offset to, const std::string& reason) {
    const auto old = state_.positions.find(partition);
    const Offset from = old == state_.positions.end() ? nowhere : old->second.offset;
    jumps_.try_emplace(partition, partition, from, to, reason, wall_now()).first->second.to = to;
    state_.positions[partition] = {.offset = to};
    if (to == nowhere) state_.positions.erase(partition);
  }

  JobState state_;
  Survey survey_;
  std::map<Partition, Jump> jumps_;
};

Result<Draft> draft_change(const Job& job, const OffsetChange& change, Services& services,
                           std::optional<JobState> stored) {
  const Candidate candidate = candidate_of(job, services.source);
  if (stored) TRY(check_identity(*stored, candidate));
  if (!stored && !change.target) {
    return fail(Cure::fix_input, "the job '{}' has not run yet, so it has no gap; use set to give it offsets",
                job.name);
  }
  JobState state = stored ? *std::move(stored) : blank_state(candidate);
  Survey survey = TRY(services.source.survey(state.topic_ids));
  TRY(services.source.check_topics_exist(state.topic_ids, survey));
  Draft draft(std::move(state), std::move(survey));
  if (change.target) {
    draft.move_to(TRY(services.source.resolve(*change.target, draft.survey())));
  } else {
    draft.accept_gaps();
  }
  return draft;
}

bool gives_up_output(const OffsetChange& change, const JobState& state) {
  return !change.target && state.has_lost_output;
}

Result<ChangeReport> apply(const Job& job, const OffsetChange& change, Services& services) {
  Draft draft = TRY(draft_change(job, change, services, TRY(services.log.take_over())));
  JobState& state = draft.state();
  ChangeReport report{.jumps = draft.jumps()};
  std::vector<Jump> recorded = report.jumps;
  // Any other unpublished epoch is left to the next leader: this host may not even see the sink.
  if (gives_up_output(change, state)) {
    report.lost = TRY(services.sink->publish(state.unpublished->outputs()));
    state.unpublished.reset();
    state.has_lost_output = false;
    for (const std::string& lost : report.lost)
      recorded.push_back({.from = nowhere, .to = nowhere, .reason = lost, .at_ms = wall_now()});
  }
  ++state.term;
  if (!state.has_lost_output) state.stopped_by.clear();
  std::vector<Jump>& recent = state.recent_jumps;
  recent.insert(recent.end(), recorded.begin(), recorded.end());
  if (recent.size() > recent_jumps_max) recent.erase(recent.begin(), recent.end() - recent_jumps_max);
  TRY(services.log.store(state, HistoryEntry{.instance = state.identity.instance, .jumps = std::move(recorded)}));
  if (state.unpublished) return report;
  if (const Result<> told = services.source.set_group_offsets(offsets_of(state.positions)); !told) {
    log::warning("lag tools will be behind: {}", told.error().message);
  }
  return report;
}

}  // namespace

Result<ChangeReport> change_offsets(const Job& job, const OffsetChange& change) {
  Services services = TRY(Services::connect(job));
  // A mistake, or a change that changes nothing, must not disturb the leader.
  Draft preview = TRY(draft_change(job, change, services, TRY(services.log.peek())));
  ChangeReport report{.jumps = preview.jumps()};
  const bool gives_up = gives_up_output(change, preview.state());
  if (change.is_dry_run && gives_up) {
    report.lost = TRY(services.sink->find_lost(preview.state().unpublished->outputs()));
  }
  if (change.is_dry_run || (report.jumps.empty() && !gives_up)) return report;
  return apply(job, change, services);
}

}  // namespace penstock::coordinator
