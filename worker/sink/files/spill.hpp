// Holds the rows of directories that have no open file, and gives them back one directory at a time.
//
// It is an external sort: rows gather in memory, go to a scratch file as sorted runs, and the runs are merged.
// Rows of one directory keep their order.
#pragma once

#include <arrow/type_fwd.h>

#include <filesystem>
#include <functional>
#include <span>
#include <vector>

#include "common/base/file.hpp"
#include "worker/sink/files/router.hpp"

namespace penstock::worker {

class Spill {
 public:
  using Visit = std::function<Result<>(DirectoryId, const std::shared_ptr<arrow::RecordBatch>&)>;

  /// It takes up to about `memory_bytes`.
  Spill(std::filesystem::path directory, std::size_t memory_bytes)
      : directory_(std::move(directory)), held_bytes_max_(memory_bytes / 2) {}

  /// Copies the rows at `indices`. `routes` has the directory of every row.
  Result<> add(const std::shared_ptr<arrow::RecordBatch>& rows, std::span<const std::int32_t> indices,
               std::span<const DirectoryId> routes);

  /// Whether a merge of more runs would not fit in memory.
  bool is_full() const { return merge_bytes_ >= held_bytes_max_; }

  /// Gives every row, with all of one directory before any of the next.
  Result<> merge(const Visit& visit);

 private:
  /// Where a batch of sorted rows lies in the scratch file. Its last column is the directory.
  struct Chunk {
    std::int64_t offset = 0;
    std::int64_t bytes = 0;
  };
  using Run = std::vector<Chunk>;
  struct Cursor;

  Result<> write_run();
  Result<Chunk> write_chunk(const arrow::RecordBatch& rows);
  Result<> load_next_chunk(Cursor& cursor) const;

  std::filesystem::path directory_;
  std::size_t held_bytes_max_;
  std::shared_ptr<arrow::Schema> schema_;
  arrow::RecordBatchVector held_;
  std::size_t held_bytes_ = 0;
  Descriptor file_;
  std::int64_t file_bytes_ = 0;
  std::vector<Run> runs_;
  /// The largest chunk of each run, summed.
  std::size_t merge_bytes_ = 0;
};

}  // namespace penstock::worker
