// A store in memory, under the real file sink and publisher.
#include <ranges>
#include <set>

#include "coordinator/sink/file_publisher.hpp"
#include "tests/simulation/destination.hpp"
#include "worker/sink/files/file_sink.hpp"

namespace penstock::simulation {
namespace {

struct File {
  std::string bytes;
  /// Null once it is synced.
  const Process* unsynced_on = nullptr;
};

class Disk {
 public:
  Disk(World& own_world, const Kafka& kafka) : world(own_world), kafka_(kafka) {}

  Result<> chance_of_fault() const { return world.fault(50) ? fail(Cure::retry, "the disk failed") : Result<>(); }

  void rename(const StagedFile& file) {
    const std::string& bytes = (published[file.path] = *staged.extract(file.staged_name).mapped()).bytes;
    world.trace("disk", "publishes " + file.path);
    PROMISE(bytes.ends_with('\n') && published[file.path].unsynced_on == nullptr, "{} is empty, partial or not durable",
            file.path);
    for (const std::string_view line : split(trim(bytes), '\n')) {
      const auto id = split(split(line, '"').at(3), '/');
      const std::pair row(*parse_number<int>(id.at(0)), *parse_number<Offset>(id.at(1)));
      PROMISE(row.second < kafka_.committed(row.first), "{} is visible and not committed", line);
      PROMISE(rows_.insert(row).second, "{} is doubled", line);
    }
  }

  void check_holds(int partition, Offset end) const {
    const auto count = std::distance(rows_.lower_bound({partition, 0}), rows_.lower_bound({partition, end}));
    PROMISE(count == end, "partition {} shows {} of its first {} records", partition, count, end);
  }

  World& world;
  std::map<std::string, std::shared_ptr<File>> staged;
  std::map<std::string, File> published;
  std::set<std::string> created;

 private:
  const Kafka& kafka_;
  std::set<std::pair<int, Offset>> rows_;
};

class MemoryUpload final : public Upload {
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

class MemoryStore final : public Store {
 public:
  MemoryStore(Disk& disk, const Process* writer) : disk_(disk), writer_(writer) {}

  Result<> check_writable() override { return {}; }
  std::filesystem::path scratch_directory() const override { return {}; }
  Result<std::optional<std::string>> find_published(const std::function<bool(std::string_view)>& /*matches*/) override {
    return std::nullopt;
  }

  Result<std::unique_ptr<Upload>> create(const std::string& staged_name) override {
    PROMISE(disk_.created.insert(staged_name).second, "{} is created twice", staged_name);
    disk_.staged[staged_name] = std::make_shared<File>("", writer_);
    TRY(disk_.chance_of_fault());
    return std::make_unique<MemoryUpload>(disk_, disk_.staged[staged_name], sealed_);
  }

  Result<> sync() override {
    const auto files = std::exchange(sealed_, {});
    TRY(disk_.chance_of_fault());
    for (const auto& file : files) file->unsynced_on = nullptr;
    return {};
  }

  Result<bool> is_staged(const StagedFile& file) override {
    TRY(disk_.chance_of_fault());
    return disk_.staged.contains(file.staged_name) && std::ssize(disk_.staged[file.staged_name]->bytes) == file.bytes;
  }

  Result<bool> is_published(const StagedFile& file) override {
    return disk_.published.contains(file.path) && std::ssize(disk_.published[file.path].bytes) == file.bytes;
  }

  Result<std::vector<std::string>> staged_names() override {
    return disk_.staged | std::views::keys | std::ranges::to<std::vector>();
  }

  Result<> remove_staged(const std::string& staged_name) override {
    disk_.staged.erase(staged_name);
    return disk_.chance_of_fault();
  }

  Result<std::vector<StagedFile>> publish(std::span<const StagedFile> files) override {
    std::vector<StagedFile> lost;
    for (const StagedFile& file : files) {
      if (TRY(is_staged(file)) && !disk_.published.contains(file.path)) disk_.rename(file);
      if (!TRY(is_published(file))) lost.push_back(file);
    }
    TRY(disk_.chance_of_fault());
    return lost;
  }

 private:
  Disk& disk_;
  const Process* writer_;
  std::vector<std::shared_ptr<File>> sealed_;
};

class Files final : public Destination {
 public:
  Files(World& world, const Kafka& kafka) : kafka_(kafka), disk_(world, kafka) {}

  const Job& job() const override {
    static const Job job = job_with("id STRING, erase BOOLEAN",
                                    "type = 'files'\npath = 'out'\nformat = 'jsonl'\npartition_by = 'erase={erase}'");
    return job;
  }

  std::unique_ptr<worker::Sink> make_sink(SlotContext& slot) override {
    worker::FileLimits limits = worker::FileLimits::within(40_MB);
    limits.file_bytes = 100;
    return std::make_unique<worker::FileSink>(std::get<FileSinkSettings>(job().sink),
                                              FileStem{job().name, kafka_.state().identity.instance},
                                              std::make_unique<MemoryStore>(disk_, slot.process), limits);
  }

  std::unique_ptr<coordinator::Publisher> make_publisher() override {
    return std::make_unique<coordinator::FilePublisher>(job().name, std::make_unique<MemoryStore>(disk_, nullptr));
  }

  void lose_unsynced(const Process& process) override {
    for (const auto& file : disk_.staged | std::views::values) {
      if (file->unsynced_on == &process) file->bytes.resize(file->bytes.size() / 2);
    }
  }

  /// Only the last epoch may still be unpublished.
  void check(bool /*is_final*/) const override {
    Offsets published;
    for (int i = 0; i < Kafka::partition_count; ++i) published[{"t", i}] = kafka_.committed(i);
    const Epoch last = kafka_.state().unpublished.value_or(Epoch{});
    for (const Acknowledgement& each : last.acknowledgements) {
      for (const CountedRange& read : each.ranges) published[read.range.partition] = read.range.begin;
    }
    check_visible(published);
  }

  void check_visible(const Offsets& offsets) const override {
    for (const auto& [partition, offset] : offsets) disk_.check_holds(partition.index, offset);
  }

 private:
  const Kafka& kafka_;
  Disk disk_;
};

}  // namespace

std::unique_ptr<Destination> make_files(World& world, const Kafka& kafka) {
  return std::make_unique<Files>(world, kafka);
}

}  // namespace penstock::simulation
