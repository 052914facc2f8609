// One topic, and the job's commit log.
#pragma once

#include <optional>
#include <vector>

#include "common/model/job_state.hpp"
#include "tests/simulation/world.hpp"

namespace penstock::simulation {

/// Sets one of a row's two cells to the record's offset, or deletes something.
struct Record {
  enum class Action : std::uint8_t { put, delete_cell, delete_row };

  int key = 0;
  int cell = 0;
  Action action = Action::put;
};

class Kafka {
 public:
  static constexpr int partition_count = 3;
  static constexpr int key_count = 3;

  explicit Kafka(World& world);

  void produce();
  const std::vector<Record>& records(int partition) const { return partitions_.at(partition); }
  /// As JSON. A row key names its partition.
  std::string value(int partition, Offset offset) const;
  Survey survey() const;

  /// Fences every earlier writer, and returns the new one's token.
  std::int64_t take_over() { return ++fence_; }
  /// An error may come before the write or after it.
  Result<> store(std::int64_t token, const JobState& state);
  bool has_newer_writer(std::int64_t token) const { return last_writer_ > token; }

  const JobState& state() const { return state_; }
  Offset committed(int partition) const { return state_.positions.at({"t", partition}).offset; }
  bool is_drained() const;

 private:
  World& world_;
  std::vector<std::vector<Record>> partitions_{partition_count};
  bool has_hot_partition_ = world_.below(2) == 0;
  JobState state_;
  std::int64_t fence_ = 0;
  std::int64_t last_writer_ = 0;
};

}  // namespace penstock::simulation
