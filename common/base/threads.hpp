// Joined threads for calls that block, so that no actor ever does.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "common/base/error.hpp"
#include "common/base/time.hpp"

namespace penstock {

using Task = std::move_only_function<void()>;

/// One thread that runs tasks in order. Destruction waits for the running task and drops the others.
class Lane {
 public:
  explicit Lane(std::string name);

  void post(Task task);
  /// Runs `task` once, if no other is posted for `delay`.
  void when_idle_for(Duration delay, Task task);

 private:
  void run(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Task> tasks_;
  Task idle_task_;
  Duration idle_delay_{};
  std::jthread thread_;
};

/// Overlaps calls that mostly wait, such as fsync. Threads start on demand. One thread owns the group.
class TaskGroup {
 public:
  using Call = std::move_only_function<Result<>()>;

  /// With no threads, each call is made at once.
  explicit TaskGroup(std::size_t threads_max) : threads_max_(threads_max) {}

  /// Blocks while every thread is busy and as many calls are queued.
  void add(Call call);
  /// Waits for all calls, and returns the first fault since the last wait.
  Result<> wait();
  /// Makes the call for each number below `count`, and waits. After a fault it begins no more, so that a silent server
  /// costs one timeout.
  Result<> for_each(std::size_t count, const std::function<Result<>(std::size_t)>& call);

 private:
  void run(const std::stop_token& stop);

  std::size_t threads_max_;
  std::mutex mutex_;
  std::condition_variable_any work_added_;
  std::condition_variable work_done_;
  std::deque<Call> calls_;
  std::size_t unfinished_ = 0;
  Result<> outcome_;
  std::vector<std::jthread> threads_;
};

/// Returns false if `stop` ended the sleep.
bool sleep_for(Duration duration, const std::stop_token& stop);

}  // namespace penstock
