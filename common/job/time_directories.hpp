// The level of a layout at which each directory holds one span of time, and so can be complete.
#pragma once

#include <optional>

#include "common/base/iso_time.hpp"
#include "common/job/layout.hpp"

namespace penstock {

enum class TimeSpan : std::uint8_t { year, month, week, day, hour, minute, second };

struct TimeDirectories {
  /// The part of a file's path that names its time directory, with the last slash.
  std::string directory_of(std::string_view path) const;
  LocalTime end_of_span(LocalTime time) const;

  /// How many keys lead to it.
  std::size_t depth = 0;
  /// In the sink's columns. Empty for `_now`.
  std::optional<int> column;
  TimeSpan span = TimeSpan::day;
};

/// They follow the first time that the layout names. Empty if its directories recur, as with `hour={ts:%H}` alone.
std::optional<TimeDirectories> find_time_directories(const Layout& layout, const TransformSettings& columns);

}  // namespace penstock
