// The store on a file system. Publishing uses up a staged name in one step, so it can succeed only once.
#include <map>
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

/// The places of the files that have one destination, in order.
std::vector<std::vector<std::size_t>> chains_of(std::span<const StagedFile> files) {
  std::map<std::string_view, std::vector<std::size_t>> chains;
  for (std::size_t i = 0; i < files.size(); ++i) chains[files[i].destination()].push_back(i);
  return chains | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>();
}

class DirectoryStore final : public Store {
 public:
  DirectoryStore(std::unique_ptr<FileSystem> files, Path root) : files_(std::move(files)), root_(std::move(root)) {}

  Result<> check_writable(bool will_append) override { return files_->check_writable(root_, will_append); }
  Result<> make_root() override { return make_durably(root_); }

  Result<> for_each(std::size_t count, const IndexedCall& call) override { return files_->for_each(count, call); }
  Result<bool> has_directory(const std::string& path) override { return TRY(length_of(path)).has_value(); }
  Result<std::optional<std::int64_t>> length_of(const std::string& path) override {
    return files_->length_of(root_ / path);
  }
  Result<std::optional<std::string>> read(const std::string& path) override { return files_->read(root_ / path); }

  Result<std::unique_ptr<Upload>> create(const StagedFile& file) override {
    if (unsynced_.empty()) {
      // At once, since another slot may rely on the directory before this one has anything to sync.
      TRY(make_durably(staging_));
      unsynced_.insert(staging_);
    }
    return files_->create(staged(file));
  }

  Result<> sync(std::span<StagedFile> /*files*/) override { return files_->sync(std::exchange(unsynced_, {})); }
  Path scratch_directory() const override { return files_->scratch_for(staging_); }

  Appending appending() const override { return files_->appending(); }

  // The copy is made before the commit, and never again. One that a deposed leader could make later would replace a
  // file that has grown since.
  Result<> stage_extension(const StagedFile& file, std::span<const StagedFile> earlier) override {
    if (appending() != Appending::by_copy) return {};
    std::vector<Path> parts;
    if (earlier.empty() || !earlier.front().extends.empty()) parts.push_back(root_ / file.extends);
    for (const StagedFile& each : earlier) parts.push_back(staged(each));
    parts.push_back(staged(file));
    unsynced_.insert(staging_);
    TRY(files_->copy(parts, longer_copy(file)));
    if (TRY(files_->length_of(longer_copy(file))) == file.extends_bytes + file.bytes) return {};
    return fail(Cure::retry, "it has changed");
  }

  Result<std::vector<StagedFile>> find_lost(std::span<const StagedFile> files) override {
    std::vector<Place> places(files.size());
    TRY(files_->for_each(files.size(), [&](std::size_t i) -> Result<> {
      if (TRY(is_staged(files[i]))) {
        places[i] = Place::staged;
      } else if (TRY(is_published(files[i])) || TRY(is_appended(files[i]))) {
        places[i] = Place::published;
      }
      return {};
    }));
    return those_lost(files, places);
  }

  Result<std::vector<StagedFile>> list_staged() override {
    std::vector<StagedFile> files;
    for (std::string& name : TRY(files_->names_in(staging_))) files.push_back({.staged_name = std::move(name)});
    return files;
  }

  Result<> remove_staged(std::span<const StagedFile> files) override {
    return files_->for_each(files.size(), [&](std::size_t i) { return files_->remove(staged(files[i])); });
  }

  Result<std::vector<StagedFile>> publish(std::span<const StagedFile> files) override {
    std::vector<Place> places(files.size());
    const auto chains = chains_of(files);
    TRY(files_->for_each(chains.size(), [&](std::size_t chain) -> Result<> {
      for (const std::size_t i : chains[chain]) places[i] = TRY(publish_one(files[i]));
      return {};
    }));
    std::vector<StagedFile> still_staged;
    std::set<Path> changed;
    for (const auto& [file, place] : std::views::zip(files, places)) {
      if (place == Place::nowhere) continue;
      if (place == Place::both) still_staged.push_back(file);
      // Also for a file that was there already: whoever renamed it may have died before its sync.
      Path directory = file.path;
      do {
        directory = directory.parent_path();
      } while (changed.insert(root_ / directory).second && !directory.empty());
    }
    TRY(files_->sync(changed));
    // Or a deposed leader could publish it again, after a reader has moved it away.
    TRY(remove_staged(still_staged));
    return those_lost(files, places);
  }

  Result<> replace(std::span<const StagedFile> files) override {
    TRY(files_->for_each(files.size(), [&](std::size_t i) -> Result<> {
      if (TRY(files_->replace(staged(files[i]), root_ / files[i].path))) return {};
      return fail(Cure::retry, "cannot write '{}': it was swept away", (root_ / files[i].path).native());
    }));
    std::set<Path> changed;
    for (const StagedFile& file : files) changed.insert((root_ / file.path).parent_path());
    return files_->sync(changed);
  }

  Result<std::optional<std::string>> find_published(const NameFilter& matches) override {
    return files_->find(root_, staging_, matches);
  }

 private:
  Path staged(const StagedFile& file) const { return staging_ / file.staged_name; }
  Path longer_copy(const StagedFile& file) const { return staging_ / (file.staged_name + "-copy"); }

  Result<> make_durably(const Path& directory) {
    const std::set<Path> changed = TRY(files_->make_directories(directory));
    return changed.empty() ? Result<>() : files_->sync(changed);
  }

  Result<bool> is_staged(const StagedFile& file) { return TRY(files_->length_of(staged(file))) == file.bytes; }
  /// Another file may have extended it since.
  Result<bool> is_published(const StagedFile& file) { return TRY(length_of(file.path)) >= file.bytes; }
  Result<bool> is_appended(const StagedFile& file) {
    return !file.extends.empty() && TRY(length_of(file.extends)) >= file.extends_bytes + file.bytes;
  }
  Result<bool> can_append(const StagedFile& file) { return TRY(length_of(file.extends)) == file.extends_bytes; }

  Result<Place> publish_one(const StagedFile& file) {
    if (file.extends.empty()) return publish_alone(file, staged(file));
    if (TRY(is_published(file))) return Place::both;
    return appending() == Appending::by_copy ? append_by_copy(file) : append_by_join(file);
  }

  Result<Place> publish_alone(const StagedFile& file, const Path& from) {
    const Path to = root_ / file.path;
    bool is_linked = false;
    if (TRY(files_->length_of(from)) == file.bytes) {
      TRY(files_->make_directories(to.parent_path()));
      is_linked = !TRY(files_->rename(from, to));
      if (is_linked) TRY(files_->link(from, to));
    }
    if (!TRY(is_published(file))) return Place::nowhere;
    return is_linked ? Place::both : Place::published;
  }

  // The copy either replaces the file or is set aside, so no two leaders can decide differently.
  Result<Place> append_by_copy(const StagedFile& file) {
    const Path unused = staging_ / (file.staged_name + "-unused");
    const bool is_whole = TRY(files_->length_of(longer_copy(file))) == file.extends_bytes + file.bytes;
    TRY(files_->replace(longer_copy(file), is_whole && TRY(can_append(file)) ? root_ / file.extends : unused));
    if (TRY(files_->length_of(unused))) return publish_alone(file, staged(file));
    return TRY(is_appended(file)) ? Place::both : Place::nowhere;
  }

  Result<Place> append_by_join(const StagedFile& file) {
    const Path neighbour = root_ / file.directory() / file.staged_name;
    if (TRY(is_staged(file))) {
      TRY(files_->make_directories(neighbour.parent_path()));
      TRY(files_->rename(staged(file), neighbour));
    }
    if (TRY(can_append(file))) TRY(files_->join(neighbour, root_ / file.extends));
    const Place alone = TRY(publish_alone(file, neighbour));
    return alone == Place::nowhere && TRY(is_appended(file)) ? Place::published : alone;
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
