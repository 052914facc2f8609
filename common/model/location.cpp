#include "common/model/location.hpp"

#include "common/base/text.hpp"

namespace penstock {

Url Url::parse(std::string_view text) {
  const std::size_t colon = text.find(":/");
  if (colon == std::string_view::npos || text.find('/') < colon) return {.path = text};
  Url url{.scheme = lower_case(text.substr(0, colon))};
  text.remove_prefix(colon + 1);
  if (text.starts_with("//")) {
    url.authority = text.substr(2, text.find('/', 2) - 2);
    text.remove_prefix(2 + url.authority.size());
  }
  url.path = normalized(text);
  return url;
}

// Appending "" ends the path in a slash, whether or not it did, so that `parent_path` gives one spelling.
std::filesystem::path normalized(const std::filesystem::path& path) {
  return (path / "").lexically_normal().parent_path();
}

}  // namespace penstock
