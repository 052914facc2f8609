// Local files, with faults as values.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "common/base/error.hpp"

namespace penstock {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

Result<Descriptor> open_file(const std::filesystem::path& path, int flags, mode_t mode = 0666);
Result<> write_all(const Descriptor& file, std::string_view bytes, const std::filesystem::path& path);

/// For a file that the setting `key` may name. An empty path is fine.
Result<> check_readable(const std::string& path, std::string_view key);

/// A variable's value, which is empty if it is not set.
std::string environment(const char* name);

/// It has no name, so it cannot outlive the process.
Result<Descriptor> open_scratch_file(const std::filesystem::path& directory);
/// For scratch files that may be large, so not `/tmp`, which is often memory.
std::filesystem::path scratch_folder();

/// Where this user's Penstock keeps things between runs. Empty for a user without a home.
std::optional<std::filesystem::path> state_folder();

/// For files that people write. Refuses one above 1 MB.
Result<std::string> read_small_file(const std::filesystem::path& path);

}  // namespace penstock
