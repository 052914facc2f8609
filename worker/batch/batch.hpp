// What flows from decode to the sink.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace penstock::worker {

/// Its memory is lent: it is overwritten by the next batch, so whoever keeps rows copies them.
struct Batch {
  std::shared_ptr<arrow::RecordBatch> rows;
  /// For each row, the place among the reader's records of the one that it came from. That has its partition and
  /// offset.
  std::span<const std::uint32_t> origins;
};

/// A record that becomes a dead letter.
struct Reject {
  std::uint32_t record = 0;
  std::string reason;
};

using Rejects = std::vector<Reject>;

}  // namespace penstock::worker
