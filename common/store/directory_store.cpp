// The store on a file system. Publishing is a rename that refuses to replace, so it can succeed only once.
#include "common/store/file_system.hpp"

namespace penstock {
namespace {

using Path = FileSystem::Path;

class DirectoryStore final : public Store {
 public:
  DirectoryStore(std::unique_ptr<FileSystem> files, Path root) : files_(std::move(files)), root_(std::move(root)) {}

  Result<> check_writable() override { return files_->check_writable(root_); }

  Result<std::unique_ptr<Upload>> create(const std::string& staged_name) override {
    // At once, since another slot may rely on the directory before this one has anything to sync.
    const std::set<Path> changed = TRY(files_->make_directories(staging_));
    if (!changed.empty()) TRY(files_->sync(changed));
    unsynced_.insert(staging_);
    return files_->create(staging_ / staged_name);
  }

  Result<> sync() override { return files_->sync(std::exchange(unsynced_, {})); }
  Path scratch_directory() const override { return staging_; }

  Result<bool> is_staged(const StagedFile& file) override {
    return TRY(files_->length_of(staging_ / file.staged_name)) == file.bytes;
  }

  Result<bool> is_published(const StagedFile& file) override {
    return TRY(files_->length_of(root_ / file.path)) == file.bytes;
  }

  Result<std::vector<std::string>> staged_names() override { return files_->names_in(staging_); }
  Result<> remove_staged(const std::string& staged_name) override { return files_->remove(staging_ / staged_name); }

  Result<std::vector<StagedFile>> publish(std::span<const StagedFile> files) override {
    std::vector<StagedFile> lost;
    std::vector<std::string> linked;
    std::set<Path> changed;
    for (const StagedFile& file : files) {
      const bool is_linked = TRY(move_into_place(file));
      if (!TRY(is_published(file))) {
        lost.push_back(file);
        continue;
      }
      if (is_linked) linked.push_back(file.staged_name);
      // Also for a file that was there already: whoever renamed it may have died before its sync.
      Path directory = file.path;
      do {
        directory = directory.parent_path();
      } while (changed.insert(root_ / directory).second && !directory.empty());
    }
    TRY(files_->sync(changed));
    // Or a deposed leader could publish it again, after a reader has moved it away.
    for (const std::string& name : linked) TRY(remove_staged(name));
    return lost;
  }

  Result<std::optional<std::string>> find_published(const std::function<bool(std::string_view)>& matches) override {
    return files_->find(root_, staging_, matches);
  }

 private:
  /// Returns whether it had to leave the staged name.
  Result<bool> move_into_place(const StagedFile& file) {
    if (!TRY(is_staged(file))) return false;
    const Path from = staging_ / file.staged_name;
    const Path to = root_ / file.path;
    TRY(files_->make_directories(to.parent_path()));
    if (TRY(files_->rename(from, to))) return false;
    TRY(files_->link(from, to));
    return true;
  }

  std::unique_ptr<FileSystem> files_;
  Path root_;
  Path staging_ = root_ / "_staging";
  std::set<Path> unsynced_;
};

}  // namespace

std::unique_ptr<Store> make_directory_store(std::unique_ptr<FileSystem> files, Path root) {
  return std::make_unique<DirectoryStore>(std::move(files), std::move(root));
}

std::unique_ptr<Store> open_store(const Path& root) { return make_directory_store(make_local_file_system(), root); }

}  // namespace penstock
