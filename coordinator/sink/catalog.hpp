// Where readers look a sink's output up: for files, the Hive metastore. Calls block. One thread's own.
#pragma once

#include <memory>
#include <span>

#include "common/base/utility.hpp"
#include "common/job/job.hpp"
#include "coordinator/machine/protocol.hpp"

namespace penstock::coordinator {

class Catalog : public Pinned {
 public:
  /// Fails if writing would do harm. Writes nothing.
  virtual Result<> check(bool is_new_job) = 0;
  /// Safe to repeat. It first makes the table fit the job, or fails for one that cannot. Only with `is_first` must the
  /// table have no more than the job needs.
  virtual Result<Refusals> announce(std::span<const std::string> names, bool is_first) = 0;
};

/// Null if the job has none.
Result<std::unique_ptr<Catalog>> make_catalog(const Job& job);

}  // namespace penstock::coordinator
