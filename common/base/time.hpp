// Clocks, and the time types that the rest of the code uses.
#pragma once

#include <chrono>

namespace penstock {

using namespace std::chrono_literals;

using Duration = std::chrono::milliseconds;
using WallTime = std::chrono::sys_time<Duration>;
using SteadyTime = std::chrono::time_point<std::chrono::steady_clock, Duration>;

inline WallTime wall_now() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }
inline SteadyTime steady_now() { return std::chrono::floor<Duration>(std::chrono::steady_clock::now()); }

/// What the state machines are told about time: the steady clock for deadlines, the wall clock for what is stored.
struct Now {
  SteadyTime steady;
  WallTime wall;

  static Now read() { return {.steady = steady_now(), .wall = wall_now()}; }
};

}  // namespace penstock
