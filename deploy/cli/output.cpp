#include "deploy/cli/output.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>

#include "common/base/log.hpp"
#include "common/base/text.hpp"

namespace penstock::cli {
namespace {

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("/._-").contains(static_cast<char>(letter));
  };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + '\'';
}

}  // namespace

void print_line(std::string_view line) {
  std::fwrite(line.data(), 1, line.size(), stdout);
  if (std::fputc('\n', stdout) != EOF && std::fflush(stdout) == 0) return;
  std::quick_exit(errno == EPIPE ? 0 : report(fail_errno("write to", "standard output").error(), ""));
}

std::vector<std::string> aligned(const Table& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::vector<std::string> lines;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i + 1 < row.size(); ++i) line += std::format("{:<{}}", row[i], widths[i] + 2);
    lines.push_back(printable(line + row.back()));
  }
  return lines;
}

void print_table(const Table& rows) {
  for (const std::string& line : aligned(rows)) print_line(line);
}

std::string with_job_path(std::string message, std::string_view job_path) {
  for (const std::string_view command : {"penstock offsets ", "touch "}) {
    const std::size_t at = message.rfind(std::string(command) + "JOB");
    if (at != std::string::npos && !job_path.empty()) message.replace(at + command.size(), 3, shell_word(job_path));
  }
  return message;
}

int report(const Error& error, std::string_view job_path) {
  log::show_progress("");
  log::error("{}", with_job_path(error.message, job_path));
  return std::to_underlying(error.cure);
}

}  // namespace penstock::cli
