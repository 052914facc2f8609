// Decides when a long-running process ends: when its work says so, or on SIGTERM or SIGINT.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "common/base/error.hpp"
#include "common/base/utility.hpp"

namespace penstock::cli {

class Lifetime : public Pinned {
 public:
  /// Make it before any other thread, which then leaves the signals to this one.
  Lifetime();
  ~Lifetime() override;

  /// From any thread. The first outcome counts.
  void finish(Result<> outcome);

  /// A signal calls `drain`. Before this call it ends the process at once, since there is nothing to drain.
  /// A second signal, or a drain that takes too long, does the same, and is as safe as any crash.
  Result<> wait(std::function<void()> drain);

 private:
  void watch_signals(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable finished_;
  std::optional<Result<>> outcome_;
  std::function<void()> drain_;
  std::jthread watcher_;
};

}  // namespace penstock::cli
