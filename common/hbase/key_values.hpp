// Cell blocks, in the layout of HBase's KeyValueCodec.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/base/buffer.hpp"

namespace penstock::hbase {

enum class KeyType : std::uint8_t { put = 4, delete_column = 12, delete_family = 14 };

struct KeyValue {
  std::string_view row;
  std::string_view family;
  std::string_view qualifier;
  std::int64_t timestamp = 0;
  KeyType type = KeyType::put;
  std::string_view value;
};

void append_key_value(Bytes& block, const KeyValue& cell);
/// Consumes one from the front. Empty at the end, or if the bytes are none.
std::optional<KeyValue> take_key_value(std::string_view& block);

}  // namespace penstock::hbase
