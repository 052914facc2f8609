#include "tests/simulation/kafka.hpp"

namespace penstock::simulation {

Kafka::Kafka(World& world)
    : world_(world), state_{.identity = {.instance = "0123456789ab"}, .topic_ids = {{"t", "id"}}} {
  for (int i = 0; i < partition_count; ++i) state_.positions[{"t", i}] = {};
}

void Kafka::produce() {
  const std::int64_t chance = world_.below(8);
  const Record record{.key = static_cast<int>(world_.below(key_count)),
                      .cell = static_cast<int>(world_.below(2)),
                      .action = chance < 3 ? static_cast<Record::Action>(chance) : Record::Action::put};
  partitions_[has_hot_partition_ && world_.below(4) > 0 ? 0 : world_.below(partition_count)].push_back(record);
}

std::string Kafka::value(int partition, Offset offset) const {
  const auto [key, cell, action] = records(partition).at(offset);
  return std::format(R"({{"id":"{0}/{1}","key":"{0}/{2}","erase":{3},"cells":{{"{4}":{5}}}}})", partition, offset, key,
                     action == Record::Action::delete_row, cell,
                     action == Record::Action::put ? std::to_string(offset) : "null");
}

Survey Kafka::survey() const {
  Survey survey{.topic_ids = state_.topic_ids};
  for (int i = 0; i < partition_count; ++i) survey.bounds[{"t", i}] = {.end = std::ssize(records(i))};
  return survey;
}

Result<> Kafka::store(std::int64_t token, const JobState& state) {
  if (token != fence_) return fail(Cure::retry, "fenced");
  if (world_.fault(60)) return fail(Cure::retry, "the transaction was aborted");
  PROMISE(state.term >= state_.term && state.epoch - state_.epoch <= 1, "term {}, epoch {} follows term {}, epoch {}",
          state.term, state.epoch, state_.term, state_.epoch);
  Offset total = 0;
  for (const auto& [partition, position] : state.positions) {
    PROMISE(position.offset >= committed(partition.index), "{} moved back", to_string(partition));
    total += position.offset;
  }
  PROMISE(state.totals.records == total, "{} records are counted for {} offsets", state.totals.records, total);
  state_ = state;
  last_writer_ = token;
  world_.trace("kafka", std::format("stores term {}, epoch {}, {} records", state.term, state.epoch, total));
  if (world_.fault(60)) return fail(Cure::retry, "the answer to a commit was lost");
  return {};
}

bool Kafka::is_drained() const {
  for (int i = 0; i < partition_count; ++i) {
    if (committed(i) < std::ssize(records(i))) return false;
  }
  return !state_.unpublished;
}

}  // namespace penstock::simulation
