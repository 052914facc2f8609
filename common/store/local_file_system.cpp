// A local or mounted file system.
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "common/base/file.hpp"
#include "common/base/threads.hpp"
#include "common/base/units.hpp"
#include "common/store/file_system.hpp"

namespace penstock {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t parallel_syncs = 16;
constexpr std::size_t write_back_bytes = 4_MB;

Result<> sync_file(const Descriptor& file, const fs::path& path) {
  if (::fsync(file.get()) != 0) return fail_errno("sync", path.native());
  return {};
}

Result<> sync_directory(const fs::path& path) { return sync_file(TRY(open_file(path, O_RDONLY | O_DIRECTORY)), path); }

fs::path nearest_existing(fs::path path) {
  while (::access(path.c_str(), F_OK) != 0 && path.has_relative_path()) path = path.parent_path();
  return path;
}

Result<> check_listing(const std::error_code& error, const fs::path& directory) {
  if (!error || error == std::errc::no_such_file_or_directory) return {};
  return fail(Cure::retry, "cannot list '{}': {}", directory.native(), error.message());
}

/// As far as we may.
void copy_rights(const Descriptor& from, const Descriptor& to) {
  struct stat status{};
  if (::fstat(from.get(), &status) != 0) return;
  if (::fchown(to.get(), status.st_uid, status.st_gid) != 0) std::ignore = ::fchown(to.get(), -1, status.st_gid);
  ::fchmod(to.get(), status.st_mode);
}

class LocalUpload final : public Upload {
 public:
  LocalUpload(Descriptor file, fs::path path, TaskGroup& syncs)
      : file_(std::move(file)), path_(std::move(path)), syncs_(syncs) {}

  Result<> write(std::string_view bytes) override {
    TRY(write_all(file_, bytes, path_));
    written_ += std::ssize(bytes);
    if (std::cmp_greater_equal(written_ - written_back_, write_back_bytes)) {
      // Only a hint, so that the disk works while we do and the last fsync is short. That one reports any fault.
      ::sync_file_range(file_.get(), written_back_, written_ - written_back_, SYNC_FILE_RANGE_WRITE);
      // What has reached the disk leaves the page cache. Reusing those pages is cheaper than filling new ones.
      ::posix_fadvise(file_.get(), 0, written_, POSIX_FADV_DONTNEED);
      written_back_ = written_;
    }
    return {};
  }

  void seal() override {
    syncs_.add([file = std::move(file_), path = path_] { return sync_file(file, path); });
  }

 private:
  Descriptor file_;
  fs::path path_;
  TaskGroup& syncs_;
  off_t written_ = 0;
  off_t written_back_ = 0;
};

class LocalFileSystem final : public FileSystem {
 public:
  Result<> check_writable(const Path& path, bool /*will_append*/) override {
    const Path existing = nearest_existing(path) / "";
    if (::access(existing.c_str(), W_OK | X_OK) != 0)
      return fail(Cure::fix_input, "{}", fail_errno("write below", existing.native()).error().message);
    return {};
  }

  Result<std::set<Path>> make_directories(const Path& path) override {
    const Path existing = nearest_existing(path);
    std::set<Path> changed;
    for (Path made = path; made != existing; made = made.parent_path()) changed.insert(made.parent_path());
    std::error_code error;
    fs::create_directories(path, error);
    if (error) return fail(Cure::retry, "cannot create the directory '{}': {}", path.native(), error.message());
    return changed;
  }

  Result<std::unique_ptr<Upload>> create(const Path& path) override {
    Descriptor file = TRY(open_file(path, O_WRONLY | O_CREAT | O_EXCL));
    return std::make_unique<LocalUpload>(std::move(file), path, syncs_);
  }

  Result<> sync(const std::set<Path>& directories) override {
    for (const Path& directory : directories) syncs_.add([&directory] { return sync_directory(directory); });
    return syncs_.wait();
  }

  Result<std::optional<std::int64_t>> length_of(const Path& path) override {
    struct stat status{};
    if (::stat(path.c_str(), &status) == 0) return status.st_size;
    if (errno == ENOENT) return std::nullopt;
    return fail_errno("look at", path.native());
  }

  Result<std::optional<std::string>> read(const Path& path) override {
    const std::optional<std::int64_t> length = TRY(length_of(path));
    if (!length) return std::nullopt;
    const Descriptor file = TRY(open_file(path, O_RDONLY));
    std::string bytes(*length, '\0');
    if (::read(file.get(), bytes.data(), bytes.size()) != *length) return fail_errno("read", path.native());
    return bytes;
  }

  Result<bool> rename(const Path& from, const Path& to) override {
    if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
    if (errno == ENOENT || errno == EEXIST) return true;
    if (errno == EINVAL) return false;
    return fail_errno("publish", to.native());
  }

  Result<> link(const Path& from, const Path& to) override {
    if (::link(from.c_str(), to.c_str()) == 0 || errno == ENOENT || errno == EEXIST) return {};
    return fail_errno("publish", to.native());
  }

  Result<bool> replace(const Path& from, const Path& to) override {
    if (::rename(from.c_str(), to.c_str()) == 0) return true;
    if (errno == ENOENT) return false;
    return fail_errno("publish", to.native());
  }

  Appending appending() const override { return Appending::by_copy; }

  // XFS and Btrfs share the blocks, and an NFS server copies them by itself.
  Result<> copy(std::span<const Path> parts, const Path& to) override {
    Descriptor whole = TRY(open_file(to, O_WRONLY | O_CREAT | O_EXCL));
    for (const Path& path : parts) {
      const Descriptor part = TRY(open_file(path, O_RDONLY));
      if (&path == parts.data()) copy_rights(part, whole);
      while (const ssize_t copied = ::copy_file_range(part.get(), nullptr, whole.get(), nullptr, 1024_MB, 0)) {
        if (copied < 0) return fail_errno("copy", path.native());
      }
    }
    LocalUpload(std::move(whole), to, syncs_).seal();
    return {};
  }

  Result<> remove(const Path& path) override {
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) return fail_errno("remove", path.native());
    return {};
  }

  Result<std::vector<std::string>> names_in(const Path& directory) override {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(directory, error); entry != end(entry); entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    TRY(check_listing(error, directory));
    return names;
  }

  Result<std::optional<std::string>> find(const Path& root, const Path& except, const NameFilter& matches) override {
    std::error_code error;
    fs::recursive_directory_iterator entry(root, fs::directory_options::skip_permission_denied, error);
    for (; entry != end(entry); entry.increment(error)) {
      if (entry->path() == except) entry.disable_recursion_pending();
      if (matches(entry->path().filename().native())) return entry->path().native();
    }
    TRY(check_listing(error, root));
    return std::nullopt;
  }

 private:
  TaskGroup syncs_{parallel_syncs};
};

}  // namespace

std::unique_ptr<FileSystem> make_local_file_system() { return std::make_unique<LocalFileSystem>(); }

}  // namespace penstock
