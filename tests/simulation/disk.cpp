#include "tests/simulation/disk.hpp"

#include <algorithm>
#include <ranges>

#include "common/base/text.hpp"

namespace penstock::simulation {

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

  Result<> check_writable(const Path& /*path*/) override { return {}; }
  Result<std::set<Path>> make_directories(const Path& /*path*/) override { return {}; }

  Result<std::unique_ptr<Upload>> create(const Path& path) override {
    PROMISE(disk_.created_.insert(path).second, "{} is created twice", path.native());
    const auto file = std::make_shared<File>("", &process_);
    disk_.staged_[path] = {.file = file, .unsynced_on = &process_};
    TRY(disk_.chance_of_fault());
    return std::make_unique<MemoryUpload>(disk_, file, sealed_);
  }

  Result<> sync(const std::set<Path>& directories) override {
    const auto files = std::exchange(sealed_, {});
    TRY(disk_.chance_of_fault());
    for (const auto& file : files) file->unsynced_on = nullptr;
    for (auto* names : {&disk_.staged_, &disk_.published_}) {
      for (auto& [path, name] : *names) {
        if (name.unsynced_on != nullptr && directories.contains(Path(path).parent_path())) name.unsynced_on = nullptr;
      }
    }
    return {};
  }

  Result<std::optional<std::int64_t>> length_of(const Path& path) override {
    TRY(disk_.chance_of_fault());
    for (const auto* names : {&disk_.staged_, &disk_.published_}) {
      if (const auto found = names->find(path); found != names->end()) return std::ssize(found->second.file->bytes);
    }
    return std::nullopt;
  }

  Result<bool> rename(const Path& from, const Path& to) override {
    if (disk_.is_like_nfs_) return false;
    if (can_give_name(from, to)) disk_.show(to, {disk_.staged_.extract(from).mapped().file, &process_, from});
    return disk_.chance_of_fault().transform([] { return true; });
  }

  Result<> link(const Path& from, const Path& to) override {
    if (can_give_name(from, to)) disk_.show(to, {disk_.staged_.at(from).file, &process_});
    return disk_.chance_of_fault();
  }

  Result<> remove(const Path& path) override {
    disk_.staged_.erase(path);
    return disk_.chance_of_fault();
  }

  Result<std::vector<std::string>> names_in(const Path& directory) override {
    std::vector<std::string> names;
    for (const std::string& path : disk_.staged_ | std::views::keys)
      names.push_back(path.substr(directory.native().size() + 1));
    return names;
  }

  Result<std::optional<std::string>> find(const Path& /*root*/, const Path& /*except*/,
                                          const std::function<bool(std::string_view)>& /*matches*/) override {
    return std::nullopt;
  }

 private:
  bool can_give_name(const Path& from, const Path& to) const {
    return disk_.staged_.contains(from) && !disk_.published_.contains(to);
  }

  Disk& disk_;
  const Process& process_;
  std::vector<std::shared_ptr<File>> sealed_;
};

std::unique_ptr<FileSystem> Disk::mount(const Process& process) { return std::make_unique<Mount>(*this, process); }

Result<> Disk::chance_of_fault() const { return world_.fault(80) ? fail(Cure::retry, "the disk failed") : Result<>(); }

std::vector<Disk::Row> Disk::rows_of(const File& file) {
  std::vector<Row> rows;
  for (const std::string_view line : split(trim(file.bytes), '\n')) {
    const auto id = split(split(line, '"').at(3), '/');
    rows.emplace_back(*parse_number<int>(id.at(0)), *parse_number<Offset>(id.at(1)));
  }
  return rows;
}

void Disk::show(const std::string& path, Name name) {
  world_.trace("disk", "publishes " + path);
  PROMISE(name.file->bytes.ends_with('\n') && name.file->unsynced_on == nullptr, "{} is empty, partial or not durable",
          path);
  for (const auto& [partition, offset] : rows_of(*name.file)) {
    PROMISE(offset < kafka_.committed(partition), "the record {}/{} is visible and not committed", partition, offset);
    PROMISE(rows_.emplace(partition, offset).second, "the record {}/{} is doubled", partition, offset);
  }
  published_[path] = std::move(name);
}

void Disk::lose_unsynced(const Process& process) {
  std::erase_if(staged_, [&](const auto& each) { return each.second.unsynced_on == &process && world_.below(2) == 0; });
  for (const Name& name : staged_ | std::views::values) {
    if (name.file->unsynced_on == &process) name.file->bytes.resize(name.file->bytes.size() / 2);
  }
  std::erase_if(published_, [&](const auto& each) {
    const Name& name = each.second;
    if (name.unsynced_on != &process) return false;
    for (const Row& row : rows_of(*name.file)) rows_.erase(row);
    if (!name.renamed_from.empty()) staged_[name.renamed_from] = {.file = name.file};
    return true;
  });
}

void Disk::take_away_a_file_except(const std::vector<StagedFile>& unmarked) {
  const auto taken = std::ranges::find_if(published_, [&](const auto& each) {
    return each.second.is_ours && each.second.unsynced_on == nullptr &&
           !std::ranges::contains(unmarked, each.first.substr(root.size() + 1), &StagedFile::path);
  });
  if (taken != published_.end()) published_.erase(taken);
}

void Disk::leave_half_a_copy(const StagedFile& file) {
  const std::string from = std::format("{}/_staging/{}", root, file.staged_name);
  const std::string to = std::format("{}/{}", root, file.path);
  if (!staged_.contains(from) || published_.contains(to)) return;
  world_.trace("person", "leaves half of " + to);
  const Name whole = staged_.extract(from).mapped();
  published_[to] = {.file = std::make_shared<File>(whole.file->bytes.substr(0, file.bytes / 2)), .is_ours = false};
  world_.after(world_.up_to(3s), [this, from, to, whole] {
    published_.erase(to);
    staged_[from] = whole;
  });
}

void Disk::check_holds(int partition, Offset end) const {
  const auto count = std::distance(rows_.lower_bound({partition, 0}), rows_.lower_bound({partition, end}));
  PROMISE(count == end, "partition {} shows {} of its first {} records", partition, count, end);
}

}  // namespace penstock::simulation
