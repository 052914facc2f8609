#include "common/job/time_directories.hpp"

#include <algorithm>

#include "common/job/job.hpp"

namespace penstock {
namespace {

using namespace std::chrono;

/// The shortest span that the codes tell from every other.
std::optional<TimeSpan> span_of(std::string_view formats) {
  const auto has = [&](std::string_view code) { return formats.contains(code); };
  const bool has_year = has("%Y") || has("%y");
  const bool has_week = has("%G") && has("%V");
  if (has("%F") || (has_year && (has("%j") || (has("%m") && has("%d")))) || (has_week && has("%u"))) {
    if (!has("%H")) return TimeSpan::day;
    if (!has("%M")) return TimeSpan::hour;
    return has("%S") ? TimeSpan::second : TimeSpan::minute;
  }
  if (has_week) return TimeSpan::week;
  if (has_year) return has("%m") ? TimeSpan::month : TimeSpan::year;
  return std::nullopt;
}

}  // namespace

std::string TimeDirectories::directory_of(std::string_view path) const {
  std::size_t end = 0;
  for (std::size_t level = 0; level < depth; ++level) end = path.find('/', end) + 1;
  return std::string(path.substr(0, end));
}

LocalTime TimeDirectories::end_of_span(LocalTime time) const {
  const local_days day = floor<days>(time);
  const year_month_day date(day);
  switch (span) {
    case TimeSpan::year:
      return local_days((date.year() + years(1)) / 1 / 1);
    case TimeSpan::month:
      return local_days((date.year() / date.month() + months(1)) / 1);
    case TimeSpan::week:
      return day - (weekday(day) - Monday) + weeks(1);
    case TimeSpan::day:
      return day + days(1);
    case TimeSpan::hour:
      return floor<hours>(time) + 1h;
    case TimeSpan::minute:
      return floor<minutes>(time) + 1min;
    case TimeSpan::second:
      return floor<seconds>(time) + 1s;
  }
  std::unreachable();
}

std::optional<TimeDirectories> find_time_directories(const Layout& layout, const TransformSettings& columns) {
  TimeDirectories found;
  std::string formats;
  for (std::size_t level = 0; level < layout.size(); ++level) {
    for (const Placeholder& placeholder : layout[level].value.placeholders) {
      const bool is_time = !placeholder.column || columns.output[*placeholder.column].type.is_time();
      if (!is_time || (found.depth > 0 && placeholder.column != found.column)) continue;
      found = {.depth = level + 1, .column = placeholder.column};
      formats += placeholder.time_format.empty() ? "%F" : placeholder.time_format;
    }
  }
  return span_of(formats).transform([&](TimeSpan span) { return TimeDirectories{found.depth, found.column, span}; });
}

}  // namespace penstock
