// Ctrl-C ends the console's running command, not its process.
#pragma once

#include "common/base/error.hpp"
#include "common/base/time.hpp"

namespace penstock::console {

/// Also forgets an earlier Ctrl-C.
void catch_interruption();
bool is_interrupted();
Result<> check_interruption();
/// Returns false if it was interrupted.
bool rest_for(Duration duration);

}  // namespace penstock::console
