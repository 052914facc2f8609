// The store on a local or mounted file system. Publishing is a rename that refuses to replace.
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <set>

#include "common/base/file.hpp"
#include "common/base/threads.hpp"
#include "common/base/units.hpp"
#include "common/store/store.hpp"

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

Result<> make_directories(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) return fail(Cure::retry, "cannot create the directory '{}': {}", path.native(), error.message());
  return {};
}

fs::path nearest_existing(fs::path path) {
  while (::access(path.c_str(), F_OK) != 0 && path.has_relative_path()) path = path.parent_path();
  return path;
}

Result<bool> has_length(const fs::path& path, std::int64_t bytes) {
  struct stat status{};
  if (::stat(path.c_str(), &status) == 0) return status.st_size == bytes;
  if (errno == ENOENT) return false;
  return fail_errno("look at", path.native());
}

/// Sets `errno` when it returns false.
bool rename_without_replacing(const fs::path& from, const fs::path& to) {
  if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  // NFS does not know the flag. A link refuses to replace too, and the sweep removes the staged name.
  return errno == EINVAL && ::link(from.c_str(), to.c_str()) == 0;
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

class LocalStore final : public Store {
 public:
  explicit LocalStore(fs::path root) : root_(std::move(root)) {}

  Result<> check_writable() override {
    const fs::path existing = nearest_existing(root_) / "";
    if (::access(existing.c_str(), W_OK | X_OK) != 0) return fail_errno("write below", existing.native());
    return {};
  }

  Result<std::unique_ptr<Upload>> create(const std::string& staged_name) override {
    if (const fs::path existing = nearest_existing(staging_); existing != staging_) {
      TRY(make_directories(staging_));
      for (fs::path made = staging_; made != existing; made = made.parent_path())
        TRY(sync_directory(made.parent_path()));
    }
    const fs::path path = staging_ / staged_name;
    Descriptor file = TRY(open_file(path, O_WRONLY | O_CREAT | O_EXCL));
    has_unsynced_names_ = true;
    return std::make_unique<LocalUpload>(std::move(file), path, syncs_);
  }

  Result<> sync() override {
    if (std::exchange(has_unsynced_names_, false)) syncs_.add([this] { return sync_directory(staging_); });
    return syncs_.wait();
  }

  fs::path scratch_directory() const override { return staging_; }

  Result<bool> is_staged(const StagedFile& file) override {
    return has_length(staging_ / file.staged_name, file.bytes);
  }

  Result<bool> is_published(const StagedFile& file) override { return has_length(root_ / file.path, file.bytes); }

  Result<std::vector<std::string>> staged_names() override {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(staging_, error); entry != end(entry); entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    TRY(check_listing(error));
    return names;
  }

  Result<> remove_staged(const std::string& staged_name) override {
    const fs::path path = staging_ / staged_name;
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) return fail_errno("remove", path.native());
    return {};
  }

  Result<std::vector<StagedFile>> publish(std::span<const StagedFile> files) override {
    std::vector<StagedFile> lost;
    std::set<fs::path> changed;
    for (const StagedFile& file : files) {
      if (!TRY(publish_one(file))) {
        lost.push_back(file);
        continue;
      }
      // Also for a file that was there already: whoever renamed it may have died before its fsync.
      fs::path directory = file.path;
      do {
        directory = directory.parent_path();
      } while (changed.insert(root_ / directory).second && !directory.empty());
    }
    for (const fs::path& directory : changed) syncs_.add([&directory] { return sync_directory(directory); });
    TRY(syncs_.wait());
    return lost;
  }

  Result<std::optional<std::string>> find_published(const std::function<bool(std::string_view)>& matches) override {
    std::error_code error;
    fs::recursive_directory_iterator entry(root_, fs::directory_options::skip_permission_denied, error);
    for (; entry != end(entry); entry.increment(error)) {
      if (entry->path() == staging_) entry.disable_recursion_pending();
      if (matches(entry->path().filename().native())) return entry->path().native();
    }
    TRY(check_listing(error));
    return std::nullopt;
  }

 private:
  Result<bool> publish_one(const StagedFile& file) {
    const fs::path target = root_ / file.path;
    if (TRY(is_staged(file))) {
      TRY(make_directories(target.parent_path()));
      if (rename_without_replacing(staging_ / file.staged_name, target)) return true;
      if (errno != ENOENT && errno != EEXIST) return fail_errno("publish", target.native());
    }
    return is_published(file);
  }

  Result<> check_listing(const std::error_code& error) const {
    if (!error || error == std::errc::no_such_file_or_directory) return {};
    return fail(Cure::retry, "cannot list '{}': {}", root_.native(), error.message());
  }

  fs::path root_;
  fs::path staging_ = root_ / "_staging";
  bool has_unsynced_names_ = false;
  TaskGroup syncs_{parallel_syncs};
};

}  // namespace

std::unique_ptr<Store> open_store(const fs::path& root) { return std::make_unique<LocalStore>(root); }

}  // namespace penstock
