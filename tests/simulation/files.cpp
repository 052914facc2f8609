// The real file sink, publisher and store, on a simulated disk.
#include "common/wire/wire.hpp"
#include "coordinator/sink/file_publisher.hpp"
#include "tests/simulation/destination.hpp"
#include "tests/simulation/disk.hpp"
#include "worker/sink/files/file_sink.hpp"

namespace penstock::simulation {
namespace {

class Files final : public Destination {
 public:
  Files(World& world, const Kafka& kafka) : world_(world), kafka_(kafka), disk_(world, kafka) {}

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
                                              store_of(*slot.process), limits);
  }

  std::unique_ptr<coordinator::Publisher> make_publisher(const Process& process) override {
    return std::make_unique<coordinator::FilePublisher>(job().name, store_of(process));
  }

  void lose_unsynced(const Process& process) override { disk_.lose_unsynced(process); }

  void meddle() override {
    std::vector<StagedFile> unmarked;
    for (const Output& output : kafka_.state().unpublished.value_or(Epoch{}).outputs()) {
      for (const std::string& committable : output.committables)
        unmarked.push_back(*wire::decode<StagedFile>(committable));
    }
    for (auto count = world_.below(5); count > 0; --count) disk_.take_away_a_file_except(unmarked);
    if (unmarked.empty() || !world_.fault(100)) return;
    was_damaged_ = true;
    disk_.leave_half_a_copy(unmarked.front());
  }

  bool explains(const Error& error) const override { return was_damaged_ && error.message.contains("is lost"); }

  /// Only the last epoch may still be unpublished.
  void check(bool /*is_final*/) const override {
    Offsets published;
    for (int i = 0; i < Kafka::partition_count; ++i) published[{"t", i}] = kafka_.committed(i);
    const Epoch last = kafka_.state().unpublished.value_or(Epoch{});
    for (const Acknowledgement& each : last.acknowledgements) {
      for (const CountedRange& read : each.ranges) {
        Offset& end = published[read.range.partition];
        end = std::min(end, read.range.begin);
      }
    }
    check_visible(published);
  }

  void check_visible(const Offsets& offsets) const override {
    for (const auto& [partition, offset] : offsets) disk_.check_holds(partition.index, offset);
  }

 private:
  std::unique_ptr<Store> store_of(const Process& process) {
    return make_directory_store(disk_.mount(process), Disk::root);
  }

  World& world_;
  const Kafka& kafka_;
  Disk disk_;
  bool was_damaged_ = false;
};

}  // namespace

std::unique_ptr<Destination> make_files(World& world, const Kafka& kafka) {
  return std::make_unique<Files>(world, kafka);
}

}  // namespace penstock::simulation
