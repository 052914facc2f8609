// Moves a job's offsets on a person's word. It takes the log over like a new leader, so a running job just follows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "coordinator/services.hpp"

namespace penstock::coordinator {

struct OffsetChange {
  /// Where to move to. Without it, only what stands in the job's way is skipped.
  std::optional<Start> target;
  bool is_dry_run = false;
};

struct ChangeReport {
  std::vector<Jump> jumps;
  /// Committed output that was given up.
  std::vector<std::string> lost;
};

Result<ChangeReport> change_offsets(const Job& job, const OffsetChange& change);

}  // namespace penstock::coordinator
