// The process's log on standard error. Thread-safe. Every line is made printable, and loses its secrets.
#pragma once

#include <cstdint>
#include <format>
#include <string>
#include <string_view>
#include <utility>

namespace penstock::log {

enum class Level : std::uint8_t { info, warning, error };

void write(Level level, std::string_view message);
void hide_below(Level level);

template <class... Args>
void info(std::format_string<Args...> format, Args&&... args) {
  write(Level::info, std::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warning(std::format_string<Args...> format, Args&&... args) {
  write(Level::warning, std::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void error(std::format_string<Args...> format, Args&&... args) {
  write(Level::error, std::format(format, std::forward<Args>(args)...));
}

/// Keeps `line` below the log on a terminal, and does nothing elsewhere. An empty line removes it.
void show_progress(std::string_view line);

/// From now on `without_secrets`, and so the log, shows `placeholder` wherever `secret` would stand.
void add_secret(std::string_view secret, std::string_view placeholder);
std::string without_secrets(std::string text);

}  // namespace penstock::log
