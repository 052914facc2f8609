// What commands print.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/base/error.hpp"

namespace penstock::cli {

/// To standard output. A reader that has gone, such as `head`, ends the program quietly.
void print_line(std::string_view line);

using Table = std::vector<std::vector<std::string>>;

/// A printable line for each row.
std::vector<std::string> aligned(const Table& rows);
void print_table(const Table& rows);

/// A message may advise a command with JOB in it. This puts the file there, ready to be pasted into a shell.
std::string with_job_path(std::string message, std::string_view job_path);

/// Logs the error, and returns its exit code.
int report(const Error& error, std::string_view job_path);

}  // namespace penstock::cli
