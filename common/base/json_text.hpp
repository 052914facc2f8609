// Writes JSON text.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "common/base/buffer.hpp"

namespace penstock::json {

/// `text` must be UTF-8.
void append_string(Bytes& out, std::string_view text);

std::string string(std::string_view text);
std::string array(std::span<const std::string> elements);

class Object {
 public:
  Object& add(std::string_view key, std::string_view text) { return add_json(key, string(text)); }
  Object& add(std::string_view key, std::int64_t number) { return add_json(key, std::to_string(number)); }
  Object& add_json(std::string_view key, std::string_view json);
  std::string text() const { return '{' + members_ + '}'; }

 private:
  std::string members_;
};

}  // namespace penstock::json
