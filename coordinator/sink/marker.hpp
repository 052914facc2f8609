// What a `_SUCCESS` file holds. docs/hive.md describes it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/model/offsets.hpp"

namespace penstock::coordinator {

constexpr std::string_view marker_name = "_SUCCESS";

struct Marker {
  /// Empty unless this instance of a job has written it.
  static std::optional<Marker> parse(const std::optional<std::string>& text, std::string_view instance);
  std::string text() const;

  std::string job;
  std::string instance;
  std::int64_t epoch = 0;
  std::int64_t rows = 0;
  std::int64_t late_rows = 0;
  std::vector<Range> offsets;
};

}  // namespace penstock::coordinator
