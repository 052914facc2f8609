#include "common/base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <map>
#include <mutex>

#include "common/base/text.hpp"

namespace penstock::log {
namespace {

struct Output {
  Output() { logger.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v", spdlog::pattern_time_type::utc); }

  /// Line wrap is off while it draws, so that a narrow window does not scroll.
  void draw(std::string_view line) const {
    if (is_terminal) std::fputs(std::format("\r\x1b[K\x1b[?7l{}\x1b[?7h", line).c_str(), stderr);
  }

  std::mutex mutex;
  spdlog::logger logger{"", std::make_shared<spdlog::sinks::stderr_color_sink_st>()};
  bool is_terminal = isatty(STDERR_FILENO) == 1;
  Level least_level = Level::info;
  std::string progress;
  /// Descending, so that a secret comes before any that is its prefix.
  std::map<std::string, std::string, std::greater<>> placeholders;
};

Output& output() {
  static Output instance;
  return instance;
}

}  // namespace

void write(Level level, std::string_view message) {
  constexpr std::array levels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  const std::string line = printable(without_secrets(std::string(message)));
  Output& out = output();
  const std::scoped_lock lock(out.mutex);
  if (level < out.least_level) return;
  if (!out.progress.empty()) out.draw("");
  out.logger.log(levels.at(std::to_underlying(level)), line);
  if (!out.progress.empty()) out.draw(out.progress);
}

void hide_below(Level level) {
  const std::scoped_lock lock(output().mutex);
  output().least_level = level;
}

void show_progress(std::string_view line) {
  std::string shown = printable(without_secrets(std::string(line)));
  Output& out = output();
  const std::scoped_lock lock(out.mutex);
  if (shown == out.progress) return;
  out.progress = std::move(shown);
  out.draw(out.progress);
}

void add_secret(std::string_view secret, std::string_view placeholder) {
  // Replacing a value as short as "1" would garble every line and hide nothing.
  if (secret.size() < 4) return;
  const std::scoped_lock lock(output().mutex);
  output().placeholders.emplace(secret, placeholder);
}

std::string without_secrets(std::string text) {
  const std::scoped_lock lock(output().mutex);
  for (const auto& [secret, placeholder] : output().placeholders) {
    for (auto at = text.find(secret); at != std::string::npos; at = text.find(secret, at + placeholder.size())) {
      text.replace(at, secret.size(), placeholder);
    }
  }
  return text;
}

}  // namespace penstock::log
