#include "common/base/file.hpp"

#include <fcntl.h>

#include <array>
#include <cerrno>

#include "common/base/text.hpp"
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

Result<> check_readable(const std::string& path, std::string_view key) {
  if (path.empty() || ::access(path.c_str(), R_OK) == 0) return {};
  return fail(Cure::fix_input, "{}: {}", key, fail_errno("read", path).error().message);
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Result<Descriptor> open_scratch_file(const std::filesystem::path& directory) {
  if (auto file = open_file(directory, O_RDWR | O_TMPFILE, 0600)) return file;
  // NFS has no nameless files.
  const std::filesystem::path path = directory / (".spill-" + random_hex(16));
  Descriptor file = TRY(open_file(path, O_RDWR | O_CREAT | O_EXCL, 0600));
  ::unlink(path.c_str());
  return file;
}

std::filesystem::path scratch_folder() {
  const std::filesystem::path folder = environment("TMPDIR");
  return folder.empty() ? "/var/tmp" : folder;
}

std::optional<std::filesystem::path> state_folder() {
  if (const std::filesystem::path state = environment("XDG_STATE_HOME"); !state.empty()) return state / "penstock";
  if (const std::filesystem::path home = environment("HOME"); !home.empty()) return home / ".local/state/penstock";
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
