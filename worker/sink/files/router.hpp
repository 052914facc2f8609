// Finds each row's directory. Directories get small numbers, in the order in which an attempt meets them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/base/buffer.hpp"
#include "common/base/text.hpp"
#include "common/job/job.hpp"
#include "worker/batch/batch.hpp"
#include "worker/sink/placeholder_values.hpp"

namespace penstock::worker {

using DirectoryId = std::int32_t;
constexpr DirectoryId no_directory = -1;

/// Hive's escaping, which is not that of URLs.
std::string escape_partition_value(std::string_view value);

class Router {
 public:
  Router(Layout layout, std::optional<Zone> zone) : layout_(std::move(layout)), zone_(zone) {}

  /// Forgets all directories. `now` is the value of `_now`.
  void begin(WallTime now);

  /// One id a row. A row whose directory cannot exist gets `no_directory`, and goes to `rejects`.
  std::span<DirectoryId> route(const Batch& batch, Rejects& rejects);

  std::size_t size() const { return paths_.size(); }
  /// Relative to the sink's path. It ends in a slash, or is empty.
  const std::string& path(DirectoryId directory) const { return paths_[directory]; }

 private:
  Result<DirectoryId> find(std::span<const PlaceholderValues> values, std::int64_t row);
  Result<std::string> path_of(std::span<const PlaceholderValues> values, std::int64_t row) const;

  Layout layout_;
  std::optional<Zone> zone_;
  WallTime now_;
  bool has_warned_ = false;
  std::vector<std::string> paths_;
  TextMap<DirectoryId> by_path_;
  /// By the placeholders' raw values, which are cheaper to get than the path.
  TextMap<DirectoryId> by_values_;
  Bytes key_;
  std::vector<DirectoryId> routes_;
};

}  // namespace penstock::worker
