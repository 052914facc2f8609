// Turns Kafka records into batches with the job's input columns. A bad record costs only itself.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "common/base/units.hpp"
#include "common/job/record_columns.hpp"
#include "common/kafka/records.hpp"
#include "worker/batch/batch.hpp"
#include "worker/decode/value_format.hpp"

namespace penstock::worker {

constexpr std::size_t record_bytes_max = 16_MB;

class Decoder : public Pinned {
 public:
  explicit Decoder(const Job& job);

  /// Decodes from the record at `next` on, and moves `next` past those that it took: all, unless their columns grow
  /// large. A tombstone makes no row or, if the sink deletes, one of nulls. `ranges` are those that the records refer
  /// to.
  Batch decode(const kafka::Records& records, std::span<const Range> ranges, std::uint32_t& next, Rejects& rejects);

  /// Since the last call.
  NameCounts take_unknown_fields() { return format_->take_unknown_fields(); }

 private:
  void fill(Column& column, RecordColumn which, const kafka::Records& records, std::span<const Range> ranges);

  std::shared_ptr<arrow::Schema> schema_;
  /// A struct of the value's columns.
  Column row_;
  std::optional<Column> rest_;
  std::vector<std::pair<RecordColumn, Column>> record_columns_;
  std::unique_ptr<ValueFormat> format_;
  bool keeps_tombstones_ = false;
  Buffer<std::uint32_t> origins_;
};

}  // namespace penstock::worker
