// The committable of the file sink, and the names that its two halves agree on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/model/epoch.hpp"

namespace penstock {

constexpr std::size_t instance_digits = 12;

/// Fields are described in proto/model.proto.
struct StagedFile {
  std::string staged_name;
  std::string path;
  std::int64_t bytes = 0;
  std::int64_t rows = 0;
  std::string upload_id;
  WallTime span_end_ms;
  std::string extends;
  std::int64_t extends_bytes = 0;

  /// It ends in a slash, or is empty.
  std::string directory() const { return path.substr(0, path.rfind('/') + 1); }
  /// Where its rows are meant to go.
  const std::string& destination() const { return extends.empty() ? path : extends; }
  bool operator==(const StagedFile&) const = default;
};

/// The part of a file's name before its suffix, `JOB-INSTANCE-TERM-SERIAL-NUMBER`. No two files ever share one.
struct FileStem {
  std::string job;
  std::string instance;
  AttemptId attempt;
  std::int64_t number = 0;

  std::string text() const;
  std::string staged_name() const { return '.' + text() + ".staged"; }

  /// Reads a staged or published name of this job. Empty for any other name.
  static std::optional<FileStem> parse(std::string_view name, std::string_view job);
};

}  // namespace penstock
