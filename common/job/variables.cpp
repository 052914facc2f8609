#include "common/job/variables.hpp"

#include <cstdlib>

#include "common/base/file.hpp"
#include "common/base/log.hpp"
#include "common/base/text.hpp"

namespace penstock {
namespace {

Result<std::string> look_up(std::string_view name, const std::filesystem::path& folder) {
  if (constexpr std::string_view file = "file:"; name.starts_with(file)) {
    std::string value = TRY(read_small_file(folder / name.substr(file.size())));
    // Editors add these, and they are never part of the value.
    if (value.starts_with("\xef\xbb\xbf")) value.erase(0, 3);
    return value.substr(0, value.find_last_not_of("\r\n") + 1);
  }
  if (const char* value = std::getenv(std::string(name).c_str())) return value;
  return fail(Cure::fix_input, "the environment variable '{}' is not set", excerpt(name));
}

}  // namespace

Result<std::string> resolve_variables(std::string_view text, const std::filesystem::path& folder, bool are_secret) {
  std::string resolved;
  for (auto open = text.find("${"); open != std::string_view::npos; open = text.find("${")) {
    resolved += text.substr(0, open);
    if (text.substr(0, open).ends_with('$')) {
      resolved += '{';
      text.remove_prefix(open + 2);
      continue;
    }
    const std::size_t close = text.find('}', open);
    if (close == std::string_view::npos) return fail(Cure::fix_input, "'${{' has no '}}'; write '$${{' for the text");
    const std::string value = TRY(look_up(text.substr(open + 2, close - open - 2), folder));
    if (are_secret) log::add_secret(value, text.substr(open, close + 1 - open));
    resolved += value;
    text.remove_prefix(close + 1);
  }
  return resolved.append(text);
}

}  // namespace penstock
