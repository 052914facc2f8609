#include "common/base/threads.hpp"

#include <pthread.h>

namespace penstock {

Lane::Lane(std::string name)
    : thread_([this, name = std::move(name)](const std::stop_token& stop) {
        pthread_setname_np(pthread_self(), name.c_str());
        run(stop);
      }) {}

void Lane::post(Task task) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  idle_task_ = nullptr;
  changed_.notify_one();
}

void Lane::when_idle_for(Duration delay, Task task) {
  const std::scoped_lock lock(mutex_);
  if (!tasks_.empty()) return;
  idle_task_ = std::move(task);
  idle_delay_ = delay;
  changed_.notify_one();
}

void Lane::run(const std::stop_token& stop) {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, stop, [&] { return !tasks_.empty() || idle_task_; });
    changed_.wait_for(lock, stop, idle_delay_, [&] { return !tasks_.empty(); });
    if (stop.stop_requested()) return;
    Task task = std::exchange(tasks_.empty() ? idle_task_ : tasks_.front(), nullptr);
    if (!tasks_.empty()) tasks_.pop_front();
    lock.unlock();
    task();
  }
}

void TaskGroup::add(Call call) {
  if (threads_max_ == 0) {
    if (Result<> outcome = call(); outcome_) outcome_ = std::move(outcome);
    return;
  }
  std::unique_lock lock(mutex_);
  work_done_.wait(lock, [&] { return calls_.size() < threads_max_; });
  calls_.push_back(std::move(call));
  if (++unfinished_ > threads_.size() && threads_.size() < threads_max_) {
    threads_.emplace_back([this](const std::stop_token& stop) { run(stop); });
  }
  work_added_.notify_one();
}

Result<> TaskGroup::wait() {
  std::unique_lock lock(mutex_);
  work_done_.wait(lock, [&] { return unfinished_ == 0; });
  return std::exchange(outcome_, {});
}

Result<> TaskGroup::for_each(std::size_t count, const std::function<Result<>(std::size_t)>& call) {
  std::atomic<bool> has_failed = false;
  for (std::size_t i = 0; i < count && !has_failed; ++i) {
    add([&, i] {
      const Result<> outcome = has_failed ? Result<>() : call(i);
      if (!outcome) has_failed = true;
      return outcome;
    });
  }
  return wait();
}

void TaskGroup::run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (work_added_.wait(lock, stop, [&] { return !calls_.empty(); })) {
    Call call = std::move(calls_.front());
    calls_.pop_front();
    lock.unlock();
    Result<> outcome = std::exchange(call, nullptr)();
    lock.lock();
    if (outcome_) outcome_ = std::move(outcome);
    --unfinished_;
    work_done_.notify_one();
  }
}

bool sleep_for(Duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace penstock
