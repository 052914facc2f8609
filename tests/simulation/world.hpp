// Simulated time and chance. Everything in a run happens as a task on this one queue, so a seed decides it all.
#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <stdexcept>
#include <string>

#include "common/base/threads.hpp"
#include "common/base/utility.hpp"

namespace penstock::simulation {

/// A promise was broken.
struct Violation : std::runtime_error {
  using std::runtime_error::runtime_error;
};

#define PROMISE(condition, ...) \
  ((condition) ? void() : throw ::penstock::simulation::Violation(std::format(__VA_ARGS__)))

class World : public Pinned {
 public:
  World(std::uint64_t seed, bool is_traced) : random_(seed), is_traced_(is_traced) {}

  SteadyTime now() const { return now_; }
  void after(Duration delay, Task task) { tasks_.emplace(now_ + delay, std::move(task)); }
  void run_for(Duration time);

  std::int64_t below(std::int64_t bound) { return static_cast<std::int64_t>(random_() % bound); }
  Duration up_to(Duration longest) { return Duration{below(longest.count() + 1)}; }
  /// Never once the faults have stopped.
  bool fault(std::int64_t one_in) { return has_faults && below(one_in * calm_) == 0; }
  /// Of a message or a call: mostly short, and now and then seconds.
  Duration latency() { return fault(30) ? up_to(3s) : 1ms + up_to(10ms); }

  /// Goes into the fingerprint, which shows that a replay was exact.
  void trace(std::string_view who, std::string_view what);
  std::uint64_t fingerprint() const { return fingerprint_; }

  bool has_faults = true;

 private:
  std::mt19937_64 random_;
  /// Some runs get further between their faults.
  std::int64_t calm_ = 1 + below(4);
  bool is_traced_;
  std::uint64_t fingerprint_ = 0;
  SteadyTime now_{1h};
  std::multimap<SteadyTime, Task> tasks_;
};

/// Has a clock of its own, and can be killed and frozen.
class Process : public Pinned {
 public:
  Process(World& world, std::string name) : world_(world), name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  bool is_running() const { return is_alive_ && world_.now() >= frozen_until_; }
  Now now() const;

  /// Waits while the process is frozen, and is dropped if it dies.
  void after(Duration delay, Task task);

  void start();
  /// It starts again a moment later.
  void kill();
  void freeze(Duration time);
  void skew_clock(Duration skew) { skew_ = skew; }
  virtual void drain() = 0;

 protected:
  virtual void on_start() = 0;
  virtual void on_kill() = 0;
  virtual void on_tick() = 0;
  void trace(std::string_view what) const { world_.trace(name_, what); }

  World& world_;

 private:
  void tick();

  std::string name_;
  bool is_alive_ = false;
  std::int64_t life_ = 0;
  SteadyTime frozen_until_;
  Duration skew_{};
};

}  // namespace penstock::simulation
