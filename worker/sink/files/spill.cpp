#include "worker/sink/files/spill.hpp"

#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/api.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <numeric>

#include "common/base/units.hpp"
#include "worker/batch/arrow.hpp"

namespace penstock::worker {
namespace {

constexpr std::size_t chunk_bytes = 256_KB;

std::span<const DirectoryId> directories_of(const arrow::RecordBatch& rows) {
  return {rows.column_data().back()->GetValues<DirectoryId>(1), static_cast<std::size_t>(rows.num_rows())};
}

/// The rows' indices, by directory and otherwise in order.
std::vector<std::int32_t> sorted_order(std::span<const DirectoryId> directories) {
  std::vector<std::int32_t> starts(std::ranges::max(directories) + 1);
  for (const DirectoryId directory : directories) ++starts[directory];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
  std::vector<std::int32_t> order(directories.size());
  for (std::int32_t row = 0; row < std::ssize(directories); ++row) order[starts[directories[row]]++] = row;
  return order;
}

}  // namespace

struct Spill::Cursor {
  std::span<const Chunk> chunks;
  /// The chunk that was read last, and the directories of those of its rows that are left.
  std::shared_ptr<arrow::RecordBatch> rows;
  std::span<const DirectoryId> directories;
  std::shared_ptr<arrow::Buffer> memory;
};

Result<> Spill::add(const std::shared_ptr<arrow::RecordBatch>& rows, std::span<const std::int32_t> indices,
                    std::span<const DirectoryId> routes) {
  const auto directories =
      std::make_shared<arrow::Int32Array>(std::ssize(routes), arrow::Buffer::Wrap(routes.data(), std::ssize(routes)));
  held_.push_back(TRY(take_rows(TRY(checked(rows->AddColumn(rows->num_columns(), "", directories))), indices)));
  schema_ = held_.back()->schema();
  // A batch of a few rows is mostly the objects that describe its columns.
  held_bytes_ += arrow::util::TotalBufferSize(*held_.back()) + (rows->num_columns() * 1_KB) + indices.size_bytes();
  return held_bytes_ < held_bytes_max_ ? Result<>() : write_run();
}

Result<> Spill::write_run() {
  if (held_.empty()) return {};
  if (!file_) file_ = TRY(open_scratch_file(directory_));
  const auto rows = TRY(checked(arrow::ConcatenateRecordBatches(std::exchange(held_, {}), memory_pool())));
  const std::vector<std::int32_t> order = sorted_order(directories_of(*rows));
  const std::size_t chunk_rows = 1 + (order.size() * chunk_bytes / std::exchange(held_bytes_, 0));
  Run& run = runs_.emplace_back();
  for (std::size_t begin = 0; begin < order.size(); begin += chunk_rows) {
    const auto indices = std::span(order).subspan(begin, std::min(chunk_rows, order.size() - begin));
    run.push_back(TRY(write_chunk(*TRY(take_rows(rows, indices)))));
  }
  merge_bytes_ += std::ranges::max(run, {}, &Chunk::bytes).bytes;
  return {};
}

Result<Spill::Chunk> Spill::write_chunk(const arrow::RecordBatch& rows) {
  auto options = arrow::ipc::IpcWriteOptions::Defaults();
  options.memory_pool = memory_pool();
  options.max_recursion_depth = 4 * nesting_max;
  const auto bytes = TRY(checked(arrow::ipc::SerializeRecordBatch(rows, options)));
  TRY(write_all(file_, std::string_view(*bytes), directory_));
  return Chunk{.offset = std::exchange(file_bytes_, file_bytes_ + bytes->size()), .bytes = bytes->size()};
}

Result<> Spill::load_next_chunk(Cursor& cursor) const {
  if (!cursor.directories.empty() || cursor.chunks.empty()) return {};
  const Chunk chunk = cursor.chunks.front();
  cursor = {.chunks = cursor.chunks.subspan(1)};
  cursor.memory = TRY(checked(arrow::AllocateBuffer(chunk.bytes, memory_pool())));
  if (::pread(file_.get(), cursor.memory->mutable_data(), chunk.bytes, chunk.offset) != chunk.bytes) {
    return fail_errno("read back rows that were spilled to", directory_.native());
  }
  arrow::io::BufferReader reader(cursor.memory);
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.memory_pool = memory_pool();
  options.max_recursion_depth = 4 * nesting_max;
  const auto rows = TRY(checked(arrow::ipc::ReadRecordBatch(schema_, nullptr, options, &reader)));
  cursor.directories = directories_of(*rows);
  cursor.rows = TRY(checked(rows->RemoveColumn(rows->num_columns() - 1)));
  return {};
}

Result<> Spill::merge(const Visit& visit) {
  TRY(write_run());
  std::vector<Cursor> cursors;
  for (const Run& run : runs_) TRY(load_next_chunk(cursors.emplace_back(run)));
  while (!cursors.empty()) {
    // Of equals this is the first, and so the earliest run.
    const auto cursor = std::ranges::min_element(cursors, {}, [](const Cursor& each) { return each.directories[0]; });
    const DirectoryId directory = cursor->directories[0];
    const auto count = std::ranges::upper_bound(cursor->directories, directory) - cursor->directories.begin();
    TRY(visit(directory, cursor->rows->Slice(cursor->rows->num_rows() - std::ssize(cursor->directories), count)));
    cursor->directories = cursor->directories.subspan(count);
    TRY(load_next_chunk(*cursor));
    if (cursor->directories.empty()) cursors.erase(cursor);
  }
  return {};
}

}  // namespace penstock::worker
