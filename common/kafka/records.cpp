#include "common/kafka/records.hpp"

#include <arpa/inet.h>

namespace penstock::kafka {
namespace {

constexpr std::uint32_t null_size = UINT32_MAX;

void pack(Bytes& packed, NullableBytes bytes) {
  const std::uint32_t size = htonl(bytes ? bytes->size() : null_size);
  packed.append({reinterpret_cast<const char*>(&size), sizeof size});
  packed.append(bytes.value_or(""));
}

NullableBytes unpack(std::string_view& packed) {
  std::uint32_t size = 0;
  packed.remove_prefix(packed.copy(reinterpret_cast<char*>(&size), sizeof size));
  if (size == null_size) return std::nullopt;
  const std::string_view bytes = packed.substr(0, ntohl(size));
  packed.remove_prefix(bytes.size());
  return bytes;
}

}  // namespace

void pack_header(Bytes& packed, const Header& header) {
  pack(packed, header.name);
  pack(packed, header.value);
}

std::vector<Header> unpack_headers(std::string_view packed) {
  std::vector<Header> headers;
  while (!packed.empty()) headers.push_back({.name = unpack(packed).value_or(""), .value = unpack(packed)});
  return headers;
}

}  // namespace penstock::kafka
