// The line on a terminal that shows rate, lag and time left.
#pragma once

#include <deque>
#include <string>

#include "coordinator/machine/job_machine.hpp"

namespace penstock::coordinator {

class ProgressLine {
 public:
  std::string update(const Progress& progress, SteadyTime now);

 private:
  struct Sample {
    SteadyTime at;
    Offset offsets_read = 0;
  };

  std::deque<Sample> samples_;
};

}  // namespace penstock::coordinator
