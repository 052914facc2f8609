// What flows from decode to the sink.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/kafka/records.hpp"

namespace penstock::worker {

/// Its memory is lent: it is overwritten by the next batch, so whoever keeps rows copies them.
struct Batch {
  std::shared_ptr<arrow::RecordBatch> rows;
  /// For each row, the place in `records` of the one that it came from.
  std::span<const std::uint32_t> origins;
  /// They tell a row's range and offset, and whether it stands for a tombstone.
  const kafka::Records* records = nullptr;
};

/// A record of which nothing is written. It becomes a dead letter, unless it is filtered on purpose.
struct Reject {
  static Reject filtered(std::uint32_t record) { return {.record = record}; }
  bool is_filtered() const { return reason.empty(); }

  std::uint32_t record = 0;
  std::string reason;
};

using Rejects = std::vector<Reject>;

}  // namespace penstock::worker
