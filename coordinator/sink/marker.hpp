// What a `_SUCCESS` file holds. docs/files.md describes it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/model/offsets.hpp"

namespace penstock::coordinator {

constexpr std::string_view marker_name = "_SUCCESS";

struct Marker {
  /// This instance's part of a file, which is empty unless it has written there.
  static std::optional<Marker> parse(const std::optional<std::string>& text, std::string_view instance);
  /// Of the file that replaces `old_text`. What other jobs have written there is kept.
  std::string text(const std::optional<std::string>& old_text) const;

  std::string job;
  std::string instance;
  std::int64_t epoch = 0;
  std::int64_t rows = 0;
  std::int64_t late_rows = 0;
  std::vector<Range> offsets;
};

}  // namespace penstock::coordinator
