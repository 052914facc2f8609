// What the file sink remembers from epoch to epoch. Fields are described in proto/commit_log.proto.
#pragma once

#include <map>
#include <string>

#include "common/base/time.hpp"
#include "common/model/offsets.hpp"

namespace penstock {

struct OpenDirectory {
  WallTime span_end_ms;
  std::int64_t rows = 0;
  std::int64_t first_epoch = 0;
  bool lacks_marked_rows = false;

  bool operator==(const OpenDirectory&) const = default;
};

struct EpochStart {
  Positions positions;

  bool operator==(const EpochStart&) const = default;
};

struct Tail {
  std::string path;
  std::int64_t bytes = 0;
  std::int64_t pieces = 0;
  std::int64_t epoch = 0;

  bool operator==(const Tail&) const = default;
};

struct DirectoryBook {
  std::map<std::string, OpenDirectory> open;
  std::map<std::int64_t, EpochStart> starts;
  std::map<std::string, Tail> tails;
  std::string tails_revision;

  bool operator==(const DirectoryBook&) const = default;
};

}  // namespace penstock
