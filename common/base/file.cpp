#include "common/base/file.hpp"

#include <fcntl.h>

#include <array>
#include <cerrno>

#include "common/base/units.hpp"

namespace penstock {

Result<Descriptor> open_file(const std::filesystem::path& path, int flags, mode_t mode) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file) return fail_errno((flags & O_CREAT) != 0 ? "create" : "open", path.native());
  return file;
}

Result<> write_all(const Descriptor& file, std::string_view bytes, const std::filesystem::path& path) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(file.get(), bytes.data(), bytes.size()));
    if (written < 0) return fail_errno("write", path.native());
    bytes.remove_prefix(written);
  }
  return {};
}

std::optional<std::filesystem::path> state_folder() {
  const char* state = std::getenv("XDG_STATE_HOME");
  if (state != nullptr && *state != '\0') return std::filesystem::path(state) / "penstock";
  const char* home = std::getenv("HOME");
  if (home != nullptr && *home != '\0') return std::filesystem::path(home) / ".local/state/penstock";
  return std::nullopt;
}

Result<std::string> read_small_file(const std::filesystem::path& path) {
  const Descriptor file = TRY(open_file(path, O_RDONLY));
  std::string bytes;
  std::array<char, 16_KB> chunk{};
  while (bytes.size() <= 1_MB) {
    const ssize_t size = TEMP_FAILURE_RETRY(::read(file.get(), chunk.data(), chunk.size()));
    if (size < 0) return fail_errno("read", path.native());
    if (size == 0) return bytes;
    bytes.append(chunk.data(), size);
  }
  return fail(Cure::fix_input, "'{}' is larger than the limit of 1 MB", path.native());
}

}  // namespace penstock
