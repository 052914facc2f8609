// Integers in network and Java byte order.
#pragma once

#include <bit>
#include <concepts>
#include <cstring>
#include <optional>
#include <string_view>

namespace penstock {

/// Returns the end of what it wrote.
template <std::integral T>
char* put_big_endian(char* out, T value) {
  value = std::byteswap(value);
  std::memcpy(out, &value, sizeof value);
  return out + sizeof value;
}

/// Consumes it from the front. Empty if there are too few bytes.
template <std::integral T>
std::optional<T> take_big_endian(std::string_view& bytes) {
  T value = 0;
  if (bytes.copy(reinterpret_cast<char*>(&value), sizeof value) < sizeof value) return std::nullopt;
  bytes.remove_prefix(sizeof value);
  return std::byteswap(value);
}

static_assert(std::endian::native == std::endian::little);

}  // namespace penstock
