// All that the HBase sink takes from outside. The simulation gives it another.
#pragma once

#include <functional>
#include <random>
#include <thread>

#include "common/hbase/connection.hpp"

namespace penstock::worker {

struct Environment {
  hbase::Connect connect = hbase::connect;
  std::function<Now()> now = Now::read;
  std::function<void(Duration)> sleep = [](Duration time) { std::this_thread::sleep_for(time); };
  std::function<std::uint32_t()> new_seed = [] { return std::random_device()(); };
  /// Otherwise a flush is sent on the thread that starts it.
  bool has_threads = true;
};

}  // namespace penstock::worker
