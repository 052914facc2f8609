// The coordinator's half of a sink. It alone looks inside committables. Calls block. One thread's own.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/base/utility.hpp"
#include "common/job/job.hpp"
#include "coordinator/machine/protocol.hpp"

namespace penstock::coordinator {

class Publisher : public Pinned {
 public:
  /// Whether its attempts need a window of versions.
  virtual bool needs_versions() const { return false; }
  /// Whether it remembers anything from epoch to epoch. Only then is it asked to settle and conclude.
  virtual bool keeps_book() const { return false; }
  /// Fails for what waiting will not cure. Writes nothing.
  virtual Result<> check(const std::optional<JobState>& stored) = 0;
  /// Makes the sink fit to be written. Safe to repeat.
  virtual Result<> prepare(const JobState& /*state*/) { return {}; }
  /// Names something that a job of this name wrote before.
  virtual Result<std::optional<std::string>> find_earlier_output() = 0;

  /// Describes each committable that this process finds neither staged nor published.
  virtual Result<std::vector<std::string>> find_lost(std::span<const Output> outputs) = 0;
  /// Enters the epoch that will follow `state`, all of whose epochs are published. Readers see no change.
  virtual Result<Settlement> settle(const JobState& /*state*/, Epoch epoch, WallTime /*now*/) {
    return Settlement{.epoch = std::move(epoch)};
  }
  /// Finishes what has waited for the records up to `watermark`. Safe to repeat.
  virtual Result<Book> conclude(const JobState& /*state*/, WallTime /*watermark*/) { return Book{}; }
  /// Durable, and safe to repeat. Describes each committable that is lost; the others are published.
  virtual Result<std::vector<std::string>> publish(std::span<const Output> outputs) = 0;
  /// Deletes what the instance's attempts below `below` left unpublished.
  virtual Result<> sweep(const std::string& instance, AttemptId below) = 0;
};

Result<std::unique_ptr<Publisher>> make_publisher(const Job& job);

/// Fails, with the way out, if anything is lost.
Result<> refuse_loss(const std::vector<std::string>& lost);

}  // namespace penstock::coordinator
