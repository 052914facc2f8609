// The leader's answers as JSON: one object each.
#pragma once

#include "deploy/cli/console/client.hpp"

namespace penstock::console {

std::string status_json(const Answer& answer);
/// In place of the status.
std::string unreachable_json(const Error& reason);
std::string workers_json(const Answer& answer);
std::string partitions_json(const Answer& answer);
std::string epochs_json(const Answer& answer);
std::string errors_json(const Answer& answer);
std::string notice_json(const Notice& notice);

}  // namespace penstock::console
