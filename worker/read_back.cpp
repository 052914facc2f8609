#include "worker/read_back.hpp"

#include <arrow/array.h>
#include <arrow/chunked_array.h>
#include <arrow/io/file.h>
#include <parquet/arrow/reader.h>

#include "worker/batch/arrow.hpp"

namespace penstock::worker {

Result<std::vector<std::int64_t>> read_first_column(const std::filesystem::path& path) {
  const auto file = TRY(checked(arrow::io::ReadableFile::Open(path)));
  const auto reader = TRY(checked(parquet::arrow::OpenFile(file, memory_pool())));
  std::shared_ptr<arrow::ChunkedArray> column;
  TRY(checked(reader->ReadColumn(0, &column)));
  std::vector<std::int64_t> values;
  for (const auto& chunk : column->chunks()) {
    const auto& numbers = dynamic_cast<const arrow::Int64Array&>(*chunk);
    values.insert(values.end(), numbers.raw_values(), numbers.raw_values() + numbers.length());
  }
  return values;
}

}  // namespace penstock::worker
