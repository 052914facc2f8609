// A process's claim to lead a job with its job file: checked before the election, and again once it has won.
#pragma once

#include <optional>

#include "coordinator/machine/watermark.hpp"
#include "coordinator/services.hpp"

namespace penstock::coordinator {

class Candidacy {
 public:
  /// Writes nothing, so a refusal has disturbed no leader.
  static Result<Candidacy> check(const Job& job, Services& services, bool until_end);

  /// With `until_end`, the end offsets at the time of the check.
  const std::optional<SeenEnds>& ends() const { return ends_; }

  /// Fences the last leader, and returns the state to lead from.
  Result<JobState> take_over(const Job& job, CommitLog& commit_log);

 private:
  Candidate candidate_;
  std::optional<SeenEnds> ends_;
  /// Of a job that has never run.
  std::optional<JobState> first_state_;
  SteadyTime checked_at_;
};

}  // namespace penstock::coordinator
