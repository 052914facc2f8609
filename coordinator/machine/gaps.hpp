// Finds the places where a job cannot read on from its position without skipping or mistaking records.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/base/error.hpp"
#include "common/model/offsets.hpp"

namespace penstock::coordinator {

/// Describes each topic that was deleted or re-created since its id was noted.
std::map<std::string, std::string> replaced_topics(const TopicIds& known, const Survey& survey);

struct Gap {
  Partition partition;
  /// The nearest offset that exists.
  Offset resume_at = 0;
  std::string cause;
};

/// The positions that have expired, or that lie beyond the end of their partition.
std::vector<Gap> find_gaps(const Positions& positions, const Survey& survey);

/// Each gives the fault that stops the job, with the command that continues it.
Result<> check_topics(const TopicIds& known, const Survey& survey);
Result<> check_positions(const Positions& positions, const Survey& survey);

}  // namespace penstock::coordinator
