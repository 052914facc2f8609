// Reads values out of TOML, so that every mistake names its file, line and key.
#pragma once

#include <algorithm>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/error.hpp"
#include "common/model/messages.hpp"

namespace penstock {

/// A key of a job file and its value, which may be absent.
class Setting {
 public:
  static Result<Setting> parse(const JobFile& file);

  explicit operator bool() const;
  bool is_table() const;
  bool is_list_of_strings() const;
  const std::string& key() const { return key_; }
  std::filesystem::path folder() const;

  Setting operator[](std::string_view key) const;
  /// Checks that this is absent, or a table with none but these keys.
  Result<> allow_only(const std::vector<std::string>& keys) const;
  /// A table's entries, with nested tables flattened to dotted keys.
  Result<std::vector<Setting>> entries() const;
  /// An array's elements, or the value itself if it is no array.
  std::vector<Setting> elements() const;

  /// A string with its variables resolved, or the spelling of a number, boolean or time.
  Result<std::string> text() const;
  /// Likewise, but what its variables hold stays out of the log.
  Result<std::string> secret_text() const;
  Result<std::string> as_written() const;
  Result<std::int64_t> integer(std::int64_t least) const;
  /// False if it is absent.
  Result<bool> flag() const;
  /// The place of the value in `names`, whatever its case.
  Result<std::size_t> choice(const std::vector<std::string>& names) const;

  /// Reads the text with `parse`, and places its error in the file.
  auto parsed(auto parse) const -> decltype(parse(std::string_view{})) {
    const std::string value = TRY(text());
    return located(parse(value));
  }

  template <class T>
  Result<T> located(Result<T> result) const {
    if (result) return result;
    return mistake(result.error().message);
  }

  std::unexpected<Error> mistake(std::string_view message) const;

  /// Of everything below, with variables resolved, but for the keys in `left_out`.
  Result<std::string> digest(const std::vector<std::string>& left_out) const;

 private:
  struct Node;
  Setting(std::shared_ptr<const Node> node, std::string key) : node_(std::move(node)), key_(std::move(key)) {}

  std::shared_ptr<const Node> node_;
  std::string key_;
};

}  // namespace penstock
