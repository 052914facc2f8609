#include "deploy/cli/console/interruption.hpp"

#include <atomic>
#include <csignal>
#include <thread>

namespace penstock::console {
namespace {

std::atomic<bool> has_signal;

}  // namespace

void catch_interruption() {
  has_signal = false;
  // Without SA_RESTART, so that it ends a wait for the keyboard or the feed.
  struct sigaction action{};
  action.sa_handler = [](int) { has_signal = true; };
  sigaction(SIGINT, &action, nullptr);
}

bool is_interrupted() { return has_signal; }

Result<> check_interruption() { return has_signal ? fail(Cure::retry, "interrupted") : Result<>(); }

bool rest_for(Duration duration) {
  for (const SteadyTime end = steady_now() + duration; !has_signal && steady_now() < end;)
    std::this_thread::sleep_for(10ms);
  return !has_signal;
}

}  // namespace penstock::console
