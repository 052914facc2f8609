// Where a job stands, from its commit log and its source. It needs no coordinator and disturbs none.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/job/job.hpp"

namespace penstock::cli {

struct PartitionStanding {
  Partition partition;
  /// Empty where the job has not seen the partition yet.
  std::optional<Offset> committed;
  Bounds bounds;

  Offset lag() const { return std::max<Offset>(0, bounds.end - committed.value_or(bounds.earliest)); }
};

struct Standing {
  static Result<Standing> read(const Job& job);

  std::string partitions_json() const;

  /// Empty before the first run.
  std::optional<JobState> state;
  std::vector<PartitionStanding> partitions;
  /// What has stopped the job, or would stop it now.
  std::string stop_reason;
};

std::string to_json(const std::vector<Jump>& jumps);

}  // namespace penstock::cli
