// A shared file system in memory, like a local one, NFS or HDFS. It loses what was not synced.
#include <algorithm>
#include <ranges>

#include "common/store/file_system.hpp"
#include "tests/simulation/readers.hpp"

namespace penstock::simulation {
namespace {

using Path = FileSystem::Path;

struct File {
  std::string bytes;
  /// Null once it is synced.
  const Process* unsynced_on = nullptr;
};

struct Name {
  std::shared_ptr<File> file;
  /// Null once its directory is synced.
  const Process* unsynced_on = nullptr;
  /// Where a power cut until then puts it back, and what that brings back in its place.
  std::string renamed_from;
  std::shared_ptr<Name> replaced;
  bool is_ours = true;
};

bool is_hidden(const Path& path) { return path.filename().native().starts_with('.'); }

class Disk final : public Storage {
 public:
  Disk(World& world, Readers& readers) : world_(world), readers_(readers) {}

  std::unique_ptr<Store> open(const Process& process) override;

  void lose_unsynced(const Process& process) override {
    std::erase_if(hidden_, [&](const auto& each) {
      if (each.second.unsynced_on != &process || world_.below(2) > 0) return false;
      if (!each.second.renamed_from.empty()) undone_.emplace(each.second.renamed_from, each.second.file);
      return true;
    });
    for (const Name& name : hidden_ | std::views::values) {
      if (name.file->unsynced_on == &process) name.file->bytes.resize(name.file->bytes.size() / 2);
    }
    for (auto& [path, name] : published_) {
      while (name.unsynced_on == &process) {
        readers_.unsee(path, name.replaced ? name.replaced->file->bytes : "", name.file->bytes);
        if (!name.renamed_from.empty()) undone_.emplace(name.renamed_from, name.file);
        name = name.replaced ? Name(*name.replaced) : Name();
      }
    }
    std::erase_if(published_, [](const auto& each) { return !each.second.file; });
    for (const auto& [path, file] : std::exchange(undone_, {})) hidden_[path] = {.file = file};
  }

  void take_away_a_file(const Choice& may_take) override {
    const auto taken = std::ranges::find_if(published_, [&](const auto& each) {
      return each.second.is_ours && each.second.unsynced_on == nullptr &&
             may_take(each.first.substr(Readers::root.size() + 1), std::ssize(each.second.file->bytes));
    });
    if (taken != published_.end()) published_.erase(taken);
  }

  void leave_half_a_copy(const StagedFile& file) override {
    const std::string from = std::format("{}/_staging/{}", Readers::root, file.staged_name);
    const std::string to = std::format("{}/{}", Readers::root, file.path);
    if (!hidden_.contains(from) || published_.contains(to)) return;
    world_.trace("person", "leaves half of " + to);
    const Name whole = hidden_.extract(from).mapped();
    published_[to] = {.file = std::make_shared<File>(whole.file->bytes.substr(0, file.bytes / 2)), .is_ours = false};
    world_.after(world_.up_to(3s), [this, from, to, whole] {
      published_.erase(to);
      hidden_[from] = whole;
    });
  }

  std::vector<std::string> staged() const override {
    return hidden_ | std::views::keys | std::ranges::to<std::vector>();
  }

 private:
  class Mount;
  class MemoryUpload;
  enum class Like : std::uint8_t { local, nfs, hdfs };

  Result<> chance_of_fault() const { return world_.fault(80) ? fail(Cure::retry, "the disk failed") : Result<>(); }

  const Name* find(const Path& path) const {
    const auto& names = is_hidden(path) ? hidden_ : published_;
    const auto found = names.find(path);
    return found == names.end() ? nullptr : &found->second;
  }

  void give_name(const Path& path, Name name) {
    // A NameNode has logged a change before it answers.
    if (like_ == Like::hdfs) name.unsynced_on = nullptr;
    if (is_hidden(path)) {
      hidden_[path] = std::move(name);
      return;
    }
    PROMISE(name.file->unsynced_on == nullptr, "{} is not durable", path.native());
    if (const Name* old = find(path)) name.replaced = std::make_shared<Name>(*old);
    readers_.see(path, name.replaced ? name.replaced->file->bytes : "", name.file->bytes);
    directories_.insert(path.parent_path() / "");
    published_[path] = std::move(name);
  }

  World& world_;
  Readers& readers_;
  Like like_ = static_cast<Like>(world_.below(3));
  std::map<std::string, Name> hidden_;
  std::map<std::string, Name> published_;
  std::map<std::string, std::shared_ptr<File>> undone_;
  std::set<std::string> directories_;
  std::set<std::string> created_;
};

class Disk::MemoryUpload final : public Upload {
 public:
  MemoryUpload(const Disk& disk, std::shared_ptr<File> file, std::vector<std::shared_ptr<File>>& sealed)
      : disk_(disk), file_(std::move(file)), sealed_(sealed) {}

  Result<> write(std::string_view bytes) override {
    file_->bytes += bytes;
    return disk_.chance_of_fault();
  }
  void seal() override { sealed_.push_back(file_); }

 private:
  const Disk& disk_;
  std::shared_ptr<File> file_;
  std::vector<std::shared_ptr<File>>& sealed_;
};

/// Any call may fail, and those that change something fail after their effect.
class Disk::Mount final : public FileSystem {
 public:
  Mount(Disk& disk, const Process& process) : disk_(disk), process_(process) {}

  Result<> check_writable(const Path& /*path*/, bool /*will_append*/) override { return {}; }
  Result<std::set<Path>> make_directories(const Path& /*path*/) override { return {}; }

  Result<std::unique_ptr<Upload>> create(const Path& path) override {
    PROMISE(disk_.created_.insert(path).second, "{} is created twice", path.native());
    return open_new(path);
  }

  Result<> sync(const std::set<Path>& directories) override {
    const auto files = std::exchange(sealed_, {});
    TRY(disk_.chance_of_fault());
    for (const auto& file : files) file->unsynced_on = nullptr;
    for (auto* names : {&disk_.hidden_, &disk_.published_}) {
      for (auto& [path, name] : *names) {
        if (name.unsynced_on != nullptr && directories.contains(Path(path).parent_path())) name.unsynced_on = nullptr;
      }
    }
    return {};
  }

  Result<std::optional<std::int64_t>> length_of(const Path& path) override {
    if (disk_.directories_.contains(path)) return 0;
    return TRY(read(path)).transform([](const std::string& bytes) { return std::ssize(bytes); });
  }

  Result<std::optional<std::string>> read(const Path& path) override {
    TRY(disk_.chance_of_fault());
    const Name* name = disk_.find(path);
    return name != nullptr ? std::optional(name->file->bytes) : std::nullopt;
  }

  Result<bool> rename(const Path& from, const Path& to) override {
    if (disk_.like_ == Like::nfs) return false;
    if (disk_.find(to) == nullptr) TRY(replace(from, to));
    return true;
  }

  Result<> link(const Path& from, const Path& to) override {
    if (disk_.find(from) != nullptr && disk_.find(to) == nullptr)
      disk_.give_name(to, {disk_.find(from)->file, &process_});
    return disk_.chance_of_fault();
  }

  Result<bool> replace(const Path& from, const Path& to) override {
    const auto moved = disk_.hidden_.extract(from);
    if (moved) disk_.give_name(to, {moved.mapped().file, &process_, from});
    TRY(disk_.chance_of_fault());
    return !moved.empty();
  }

  Result<> remove(const Path& path) override {
    disk_.hidden_.erase(path);
    return disk_.chance_of_fault();
  }

  Appending appending() const override { return disk_.like_ == Like::hdfs ? Appending::by_join : Appending::by_copy; }

  Result<> copy(std::span<const Path> parts, const Path& to) override {
    if (disk_.find(to) != nullptr) return fail(Cure::retry, "it exists");
    const std::unique_ptr<Upload> upload = TRY(open_new(to));
    for (const Path& part : parts) TRY(upload->write(TRY(read(part)).value_or("")));
    upload->seal();
    return {};
  }

  Result<> join(const Path& from, const Path& to) override {
    if (disk_.find(from) == nullptr || disk_.find(to) == nullptr || disk_.world_.fault(30)) return {};
    disk_.give_name(to, {std::make_shared<File>(disk_.find(to)->file->bytes + disk_.find(from)->file->bytes)});
    return remove(from);
  }

  Result<std::vector<std::string>> names_in(const Path& directory) override {
    std::vector<std::string> names;
    for (const Path path : disk_.hidden_ | std::views::keys) {
      if (path.parent_path() == directory) names.push_back(path.filename());
    }
    return names;
  }

  Result<std::optional<std::string>> find(const Path& /*root*/, const Path& /*except*/,
                                          const NameFilter& /*matches*/) override {
    return std::nullopt;
  }

 private:
  Result<std::unique_ptr<Upload>> open_new(const Path& path) {
    const auto file = std::make_shared<File>("", &process_);
    disk_.give_name(path, {.file = file, .unsynced_on = &process_});
    TRY(disk_.chance_of_fault());
    return std::make_unique<MemoryUpload>(disk_, file, sealed_);
  }

  Disk& disk_;
  const Process& process_;
  std::vector<std::shared_ptr<File>> sealed_;
};

std::unique_ptr<Store> Disk::open(const Process& process) {
  return make_directory_store(std::make_unique<Mount>(*this, process), Readers::root);
}

}  // namespace

std::unique_ptr<Storage> make_disk(World& world, Readers& readers) { return std::make_unique<Disk>(world, readers); }

}  // namespace penstock::simulation
