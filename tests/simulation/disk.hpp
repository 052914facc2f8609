// A shared file system in memory. It loses what was not synced, and checks each file as a reader would find it.
#pragma once

#include <set>

#include "common/store/file_system.hpp"
#include "tests/simulation/kafka.hpp"

namespace penstock::simulation {

class Disk : public Pinned {
 public:
  static constexpr std::string_view root = "out";

  Disk(World& world, const Kafka& kafka) : world_(world), kafka_(kafka) {}

  /// The disk as one process sees it.
  std::unique_ptr<FileSystem> mount(const Process& process);
  void lose_unsynced(const Process& process);

  /// As a compaction job would: its rows count as seen for good.
  void take_away_a_file_except(const std::vector<StagedFile>& unmarked);
  /// As a person would who moves a committed file into place by hand, slowly, and then thinks better of it.
  void leave_half_a_copy(const StagedFile& file);

  /// Readers have seen every record below `end`.
  void check_holds(int partition, Offset end) const;

 private:
  class Mount;
  class MemoryUpload;
  using Row = std::pair<int, Offset>;

  struct File {
    std::string bytes;
    /// Null once it is synced.
    const Process* unsynced_on = nullptr;
  };

  struct Name {
    std::shared_ptr<File> file;
    /// Null once its directory is synced.
    const Process* unsynced_on = nullptr;
    /// Where a power cut until then puts it back.
    std::string renamed_from;
    bool is_ours = true;
  };

  static std::vector<Row> rows_of(const File& file);
  Result<> chance_of_fault() const;
  void show(const std::string& path, Name name);

  World& world_;
  const Kafka& kafka_;
  bool is_like_nfs_ = world_.below(4) == 0;
  std::map<std::string, Name> staged_;
  std::map<std::string, Name> published_;
  std::set<std::string> created_;
  std::set<Row> rows_;
};

}  // namespace penstock::simulation
