// The store on a file system. Publishing is a rename that refuses to replace, so it can succeed only once.
#include <ranges>

#include "common/store/file_system.hpp"

namespace penstock {
namespace {

using Path = FileSystem::Path;

enum class Place : std::uint8_t { nowhere, staged, published, both };

std::vector<StagedFile> those_lost(std::span<const StagedFile> files, std::span<const Place> places) {
  std::vector<StagedFile> lost;
  for (const auto& [file, place] : std::views::zip(files, places)) {
    if (place == Place::nowhere) lost.push_back(file);
  }
  return lost;
}

class DirectoryStore final : public Store {
 public:
  DirectoryStore(std::unique_ptr<FileSystem> files, Path root) : files_(std::move(files)), root_(std::move(root)) {}

  Result<> check_writable() override { return files_->check_writable(root_); }
  Result<bool> exists(const std::string& path) override { return TRY(files_->length_of(root_ / path)).has_value(); }

  Result<std::unique_ptr<Upload>> create(const std::string& staged_name) override {
    if (unsynced_.empty()) {
      // At once, since another slot may rely on the directory before this one has anything to sync.
      const std::set<Path> changed = TRY(files_->make_directories(staging_));
      if (!changed.empty()) TRY(files_->sync(changed));
      unsynced_.insert(staging_);
    }
    return files_->create(staging_ / staged_name);
  }

  Result<> sync() override { return files_->sync(std::exchange(unsynced_, {})); }
  Path scratch_directory() const override { return files_->scratch_for(staging_); }

  Result<std::vector<StagedFile>> find_lost(std::span<const StagedFile> files) override {
    std::vector<Place> places(files.size());
    TRY(files_->for_each(files.size(), [&](std::size_t i) -> Result<> {
      if (TRY(is_staged(files[i]))) {
        places[i] = Place::staged;
      } else if (TRY(is_published(files[i]))) {
        places[i] = Place::published;
      }
      return {};
    }));
    return those_lost(files, places);
  }

  Result<std::vector<std::string>> staged_names() override { return files_->names_in(staging_); }

  Result<> remove_staged(std::span<const std::string> staged_names) override {
    return files_->for_each(staged_names.size(),
                            [&](std::size_t i) { return files_->remove(staging_ / staged_names[i]); });
  }

  Result<std::vector<StagedFile>> publish(std::span<const StagedFile> files) override {
    std::vector<Place> places(files.size());
    TRY(files_->for_each(files.size(), [&](std::size_t i) -> Result<> {
      const bool is_linked = TRY(move_into_place(files[i]));
      if (TRY(is_published(files[i]))) places[i] = is_linked ? Place::both : Place::published;
      return {};
    }));
    std::vector<std::string> linked;
    std::set<Path> changed;
    for (const auto& [file, place] : std::views::zip(files, places)) {
      if (place == Place::nowhere) continue;
      if (place == Place::both) linked.push_back(file.staged_name);
      // Also for a file that was there already: whoever renamed it may have died before its sync.
      Path directory = file.path;
      do {
        directory = directory.parent_path();
      } while (changed.insert(root_ / directory).second && !directory.empty());
    }
    TRY(files_->sync(changed));
    // Or a deposed leader could publish it again, after a reader has moved it away.
    TRY(remove_staged(linked));
    return those_lost(files, places);
  }

  Result<std::optional<std::string>> find_published(const std::function<bool(std::string_view)>& matches) override {
    return files_->find(root_, staging_, matches);
  }

 private:
  Result<bool> is_staged(const StagedFile& file) {
    return TRY(files_->length_of(staging_ / file.staged_name)) == file.bytes;
  }
  Result<bool> is_published(const StagedFile& file) { return TRY(files_->length_of(root_ / file.path)) == file.bytes; }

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

}  // namespace penstock
