// The things outside that a job's coordinator talks to, and how a job's state comes into being.
#pragma once

#include <memory>

#include "common/commit_log/commit_log.hpp"
#include "coordinator/machine/identity.hpp"
#include "coordinator/sink/catalog.hpp"
#include "coordinator/sink/publisher.hpp"
#include "coordinator/source/source.hpp"

namespace penstock::coordinator {

struct Services {
  static Result<Services> connect(const Job& job);

  Source source;
  CommitLog log;
  std::unique_ptr<Publisher> sink;
  /// Null if the job has none.
  std::unique_ptr<Catalog> catalog;
};

Candidate candidate_of(const Job& job, const Source& source);

/// A new instance that has no positions yet.
JobState blank_state(const Candidate& candidate);

/// The state of a first run. Refuses if there are signs that the job has run before, and lost its log.
Result<JobState> first_state(const Job& job, Services& services, const Survey& survey);

}  // namespace penstock::coordinator
