#include "common/hbase/key_values.hpp"

#include <algorithm>

#include "common/base/big_endian.hpp"

namespace penstock::hbase {
namespace {

constexpr std::size_t key_tail_bytes = sizeof(std::int64_t) + sizeof(KeyType);

/// Consumes text that follows its length.
template <class Length>
std::optional<std::string_view> take_sized(std::string_view& bytes) {
  const std::optional<Length> size = take_big_endian<Length>(bytes);
  if (!size || *size > bytes.size()) return std::nullopt;
  const std::string_view text = bytes.substr(0, *size);
  bytes.remove_prefix(*size);
  return text;
}

}  // namespace

void append_key_value(Bytes& block, const KeyValue& cell) {
  const std::size_t key_size = 2 + cell.row.size() + 1 + cell.family.size() + cell.qualifier.size() + key_tail_bytes;
  const std::size_t size = 4 + 4 + key_size + cell.value.size();
  char* out = put_big_endian<std::uint32_t>(block.room_for(4 + size), size);
  out = put_big_endian<std::uint32_t>(out, key_size);
  out = put_big_endian<std::uint32_t>(out, cell.value.size());
  out = std::ranges::copy(cell.row, put_big_endian<std::uint16_t>(out, cell.row.size())).out;
  out = std::ranges::copy(cell.family, put_big_endian<std::uint8_t>(out, cell.family.size())).out;
  out = put_big_endian(std::ranges::copy(cell.qualifier, out).out, cell.timestamp);
  *out++ = static_cast<char>(cell.type);
  block.resize(std::ranges::copy(cell.value, out).out - block.data());
}

std::optional<KeyValue> take_key_value(std::string_view& block) {
  std::string_view whole = take_sized<std::uint32_t>(block).value_or("");
  const auto key_size = take_big_endian<std::uint32_t>(whole);
  const auto value_size = take_big_endian<std::uint32_t>(whole);
  if (!value_size || *key_size > whole.size()) return std::nullopt;
  std::string_view key = whole.substr(0, *key_size);
  const auto row = take_sized<std::uint16_t>(key);
  const auto family = take_sized<std::uint8_t>(key);
  if (!row || !family || key.size() < key_tail_bytes) return std::nullopt;
  std::string_view tail = key.substr(key.size() - key_tail_bytes);
  return KeyValue{.row = *row,
                  .family = *family,
                  .qualifier = key.substr(0, key.size() - key_tail_bytes),
                  .timestamp = *take_big_endian<std::int64_t>(tail),
                  .type = static_cast<KeyType>(tail[0]),
                  .value = whole.substr(*key_size, *value_size)};
}

}  // namespace penstock::hbase
