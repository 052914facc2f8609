// The leader's answers as rows of text, for the commands that print them and for `top`.
#pragma once

#include "deploy/cli/console/client.hpp"
#include "deploy/cli/output.hpp"

namespace penstock::console {

using cli::Table;

/// Whether the job does what it was told to, without an obstacle.
bool is_healthy(const JobReport& report);

/// A label and a value in each row.
Table status_table(const Answer& answer);
/// These have a row of headings first.
Table workers_table(const Answer& answer);
Table partitions_table(const Answer& answer);
Table epochs_table(const Answer& answer);
Table errors_table(const Answer& answer);

std::string notice_line(const Notice& notice);

}  // namespace penstock::console
