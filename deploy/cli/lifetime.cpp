#include "deploy/cli/lifetime.hpp"

#include <csignal>

#include "common/base/log.hpp"
#include "deploy/cli/output.hpp"

namespace penstock::cli {
namespace {

/// Below the 30 s after which Kubernetes kills a process.
constexpr timespec drain_time_max{.tv_sec = 25};

sigset_t ending_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  return signals;
}

}  // namespace

Lifetime::Lifetime() {
  const sigset_t signals = ending_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  watcher_ = std::jthread([this](const std::stop_token& stop) { watch_signals(stop); });
}

Lifetime::~Lifetime() {
  watcher_.request_stop();
  pthread_kill(watcher_.native_handle(), SIGINT);
}

void Lifetime::finish(Result<> outcome) {
  const std::scoped_lock lock(mutex_);
  if (!outcome_) outcome_ = std::move(outcome);
  finished_.notify_all();
}

Result<> Lifetime::wait(std::function<void()> drain) {
  std::unique_lock lock(mutex_);
  drain_ = std::move(drain);
  finished_.wait(lock, [this] { return outcome_.has_value(); });
  return *outcome_;
}

void Lifetime::watch_signals(const std::stop_token& stop) {
  const sigset_t signals = ending_signals();
  TEMP_FAILURE_RETRY(sigwaitinfo(&signals, nullptr));
  if (stop.stop_requested()) return;
  std::unique_lock lock(mutex_);
  if (!drain_) std::quick_exit(0);
  if (!outcome_) {
    log::info("draining: finishing what is being written");
    drain_();
  }
  lock.unlock();
  TEMP_FAILURE_RETRY(sigtimedwait(&signals, nullptr, &drain_time_max));
  if (stop.stop_requested()) return;
  std::quick_exit(
      report({.message = "ended before the drain was done; the next start goes on from the last commit"}, ""));
}

}  // namespace penstock::cli
