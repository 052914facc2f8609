#include "common/base/json_text.hpp"

#include <format>

#include "common/base/text.hpp"

namespace penstock::json {
namespace {

constexpr std::string_view escaped_letters = "\"\\\n\r\t";

constexpr bool needs_escape(unsigned char byte) { return byte < 0x20 || byte == '"' || byte == '\\' || byte == 0x7f; }

}  // namespace

void append_string(Bytes& out, std::string_view text) {
  out.push_back('"');
  // Most text needs no escape. Without an early exit, this search runs on vector instructions.
  unsigned char any = 0;
  for (const char letter : text) any |= static_cast<unsigned char>(needs_escape(letter));
  if (any == 0) {
    out.append(text);
  } else {
    for (const char letter : text) {
      if (!needs_escape(letter)) {
        out.push_back(letter);
      } else if (const std::size_t index = escaped_letters.find(letter); index != std::string_view::npos) {
        out.push_back('\\');
        out.push_back(R"("\nrt)"[index]);
      } else {
        out.append(std::format("\\u{:04x}", letter));
      }
    }
  }
  out.push_back('"');
}

std::string string(std::string_view text) {
  Bytes out;
  append_string(out, text);
  return std::string(out.view());
}

std::string array(std::span<const std::string> elements) { return '[' + join(elements, ",") + ']'; }

Object& Object::add_json(std::string_view key, std::string_view json) {
  if (!members_.empty()) members_ += ',';
  members_.append(string(key)).append(":").append(json);
  return *this;
}

}  // namespace penstock::json
