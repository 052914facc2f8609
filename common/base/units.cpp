#include "common/base/units.hpp"

#include <map>

#include "common/base/text.hpp"

namespace penstock {
namespace {

using Units = std::map<std::string, double>;

std::optional<std::int64_t> parse_quantity(std::string_view text, const Units& units) {
  text = trim(text);
  const std::size_t digits = std::min(text.size(), text.find_first_not_of("0123456789."));
  const auto number = parse_number<double>(text.substr(0, digits));
  const auto unit = units.find(lower_case(trim(text.substr(digits))));
  if (!number || unit == units.end()) return std::nullopt;
  const double quantity = *number * unit->second;
  if (quantity < 1 || quantity > 1e14) return std::nullopt;
  return static_cast<std::int64_t>(quantity);
}

}  // namespace

Result<std::size_t> parse_size(std::string_view text) {
  Units units{{"b", 1}};
  for (double scale = 1; const char prefix : std::string_view("kmg")) {
    scale *= 1024;
    for (const char* suffix : {"", "b", "i", "ib"}) units[prefix + std::string(suffix)] = scale;
  }
  if (const auto bytes = parse_quantity(text, units)) return *bytes;
  return fail(Cure::fix_input, R"(expected a size such as "512MB" or "2GB")");
}

Result<Duration> parse_duration(std::string_view text) {
  Units units{{"ms", 1}, {"millisecond", 1}, {"milliseconds", 1}};
  for (const auto& [word, scale] : Units{{"second", 1e3}, {"minute", 6e4}, {"hour", 36e5}, {"day", 864e5}}) {
    for (const std::string& name : {word.substr(0, 1), word.substr(0, 3), word, word + 's'}) units[name] = scale;
  }
  if (const auto milliseconds = parse_quantity(text, units)) return Duration{*milliseconds};
  return fail(Cure::fix_input, R"(expected a duration above zero, such as "500ms", "10s", "5m", "2h" or "30d")");
}

std::string show_size(std::size_t bytes) {
  if (bytes < 1_KB) return std::format("{} B", bytes);
  if (bytes < 1_MB) return std::format("{} KB", bytes / 1_KB);
  if (bytes < 10'240_MB) return std::format("{} MB", bytes / 1_MB);
  return std::format("{} GB", bytes / 1024_MB);
}

std::string show_duration(Duration duration) {
  if (duration < 1s) return std::format("{}ms", duration.count());
  if (duration < 1min) return std::format("{}s", duration / 1s);
  if (duration < 1h) return std::format("{}m {}s", duration / 1min, duration % 1min / 1s);
  if (duration < 48h) return std::format("{}h {}m", duration / 1h, duration % 1h / 1min);
  return std::format("{}d", duration / 24h);
}

std::string show_count(std::int64_t count) {
  std::string text = std::to_string(count);
  for (auto at = std::ssize(text) - 3; at > (count < 0 ? 1 : 0); at -= 3) text.insert(at, ",");
  return text;
}

std::string show_count(std::int64_t count, std::string_view noun) {
  return std::format("{} {}{}", show_count(count), noun, count == 1 ? "" : "s");
}

std::string show_time(WallTime time) { return std::format("{:%FT%TZ}", time); }

}  // namespace penstock
