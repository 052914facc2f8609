// A partition's values in its directory's name, with Hive's escaping, which is not that of URLs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace penstock {

/// Stands for null, and for the empty string.
constexpr std::string_view default_partition = "__HIVE_DEFAULT_PARTITION__";

std::string escape_partition_value(std::string_view value);

struct PartitionValue {
  std::string key;
  std::string value;
};

/// Of a path of `key=value/` parts.
std::vector<PartitionValue> partition_values(std::string_view directory);

}  // namespace penstock
