// All that readers could ever have seen of a simulated store, checked against the promises as it appears.
#pragma once

#include <set>

#include "common/store/store.hpp"
#include "tests/simulation/kafka.hpp"

namespace penstock::simulation {

/// Paths are the store's own, with `root` before them.
class Readers {
 public:
  static constexpr std::string_view root = "out";

  Readers(World& world, const Kafka& kafka) : world_(world), kafka_(kafka) {}

  /// A name that had the bytes `before`, or did not exist, now has these.
  void see(const std::string& path, std::string_view before, std::string_view bytes);
  /// A power cut has undone that.
  void unsee(const std::string& path, std::string_view before, std::string_view bytes);
  /// The catalog was told of it.
  void learn_of(const std::string& directory);

  bool has_marker(const std::string& path) const { return marked_rows_.contains(directory_of(path)); }
  /// They have seen every record below `end`.
  void check_hold(int partition, Offset end) const;
  /// Once all is over: each directory is announced, and each marker is there and counts its rows.
  void check_directories(bool expects_markers) const;

 private:
  using Row = std::pair<int, Offset>;

  static std::vector<Row> rows_of(std::string_view lines);
  static std::string directory_of(const std::string& path);
  void see_marker(const std::string& directory, std::string_view bytes);

  World& world_;
  const Kafka& kafka_;
  /// A file that is taken away leaves its rows here.
  std::set<Row> rows_;
  std::map<std::string, std::int64_t> rows_in_;
  std::map<std::string, std::int64_t> marked_rows_;
  std::set<std::string> announced_;
};

/// A store that all processes share.
class Storage : public Pinned {
 public:
  /// Given a path below the store's own, and the file's length.
  using Choice = std::function<bool(const std::string& path, std::int64_t bytes)>;

  /// The real Store, as one process sees this through it.
  virtual std::unique_ptr<Store> open(const Process& process) = 0;
  virtual void lose_unsynced(const Process& /*process*/) {}
  /// As a compaction job would: its rows count as seen for good.
  virtual void take_away_a_file(const Choice& may_take) = 0;
  /// As a person would who puts a committed file into place by hand, slowly, and then thinks better of it.
  virtual void leave_half_a_copy(const StagedFile& file) = 0;
  virtual std::vector<std::string> staged() const = 0;
};

std::unique_ptr<Storage> make_disk(World& world, Readers& readers);
std::unique_ptr<Storage> make_bucket(World& world, Readers& readers);

}  // namespace penstock::simulation
