#include "tests/simulation/world.hpp"

#include <print>

namespace penstock::simulation {

void World::run_for(Duration time) {
  const SteadyTime end = now_ + time;
  while (!tasks_.empty() && tasks_.begin()->first <= end) {
    auto next = tasks_.extract(tasks_.begin());
    now_ = next.key();
    next.mapped()();
  }
  now_ = end;
}

void World::trace(std::string_view who, std::string_view what) {
  fingerprint_ = (fingerprint_ * 31) + std::hash<std::string_view>()(what) + now_.time_since_epoch().count();
  if (is_traced_) std::println("{:>7} {:<14} {}", (now_ - SteadyTime{1h}).count(), who, what);
}

Now Process::now() const {
  constexpr WallTime new_year{1'767'225'600'000ms};
  return {.steady = world_.now(), .wall = new_year + world_.now().time_since_epoch() + skew_};
}

void Process::after(Duration delay, Task task) {
  world_.after(delay, [this, life = life_, task = std::move(task)]() mutable {
    if (life != life_) return;
    // When a process wakes, its threads race.
    is_running() ? task() : after(frozen_until_ - world_.now() + world_.up_to(20ms), std::move(task));
  });
}

void Process::start() {
  trace("starts");
  is_alive_ = true;
  on_start();
  tick();
}

void Process::kill() {
  if (!std::exchange(is_alive_, false)) return;
  trace("ends");
  on_kill();
  ++life_;
  frozen_until_ = {};
  world_.after(world_.up_to(2s), [this] { start(); });
}

void Process::freeze(Duration time) {
  if (!is_running()) return;
  trace(std::format("freezes for {}", time));
  frozen_until_ = world_.now() + time;
}

void Process::tick() {
  after(100ms, [this] { tick(); });
  on_tick();
}

}  // namespace penstock::simulation
