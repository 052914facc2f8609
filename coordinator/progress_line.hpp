// The line on a terminal that shows rate, lag and time left.
#pragma once

#include <string>

#include "coordinator/machine/job_machine.hpp"

namespace penstock::coordinator {

std::string progress_line(const Progress& progress);

}  // namespace penstock::coordinator
