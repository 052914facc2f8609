// Gathers changes until a flush, and merges those of one row, so that HBase sees each row once and in key order.
//
// The last value of a cell wins, and an erasure drops what came before it.
#pragma once

#include <memory>
#include <vector>

#include "worker/sink/hbase/cell_mapper.hpp"

namespace penstock::worker {

class RowBuffer {
 public:
  RowBuffer();
  RowBuffer(RowBuffer&&) noexcept;
  RowBuffer& operator=(RowBuffer&&) noexcept;
  ~RowBuffer();

  void add(const Change& change);
  bool empty() const { return memory_bytes_ == 0; }
  /// With what sorting will take.
  std::size_t memory_bytes() const { return memory_bytes_; }

  /// Empties it.
  std::vector<hbase::Row> take_sorted();

 private:
  struct Index;

  std::unique_ptr<Index> index_;
  std::size_t memory_bytes_ = 0;
  std::vector<hbase::Cell> scratch_;
};

}  // namespace penstock::worker
