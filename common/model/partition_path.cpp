#include "common/model/partition_path.hpp"

#include <format>

#include "common/base/text.hpp"

namespace penstock {

std::string escape_partition_value(std::string_view value) {
  if (value.empty()) return std::string(default_partition);
  std::string escaped;
  for (const unsigned char byte : value) {
    if (byte < 0x20 || byte == 0x7f || std::string_view(R"("#%'*/:=?\{[]^)").contains(static_cast<char>(byte))) {
      escaped += std::format("%{:02X}", byte);
    } else {
      escaped += static_cast<char>(byte);
    }
  }
  return escaped;
}

std::vector<PartitionValue> partition_values(std::string_view directory) {
  std::vector<PartitionValue> values;
  for (const std::string_view part : split(directory, '/')) {
    if (part.empty()) continue;
    std::string& value = values.emplace_back(std::string(part.substr(0, part.find('=')))).value;
    for (std::size_t at = part.find('=') + 1; at < part.size(); ++at) {
      auto byte = static_cast<unsigned char>(part[at]);
      if (byte == '%' && at + 2 < part.size()) {
        std::from_chars(&part[at + 1], &part[at + 2] + 1, byte, 16);
        at += 2;
      }
      value += static_cast<char>(byte);
    }
  }
  return values;
}

}  // namespace penstock
