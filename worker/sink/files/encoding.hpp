// The seam for file formats.
#pragma once

#include <arrow/io/interfaces.h>

#include <functional>
#include <memory>
#include <string>

#include "common/base/units.hpp"
#include "common/base/utility.hpp"
#include "common/job/job.hpp"

namespace penstock::worker {

/// Writes one file.
class Encoder : public Pinned {
 public:
  /// Returns how many rows it took. Fewer than all means that the file is full.
  virtual Result<std::int64_t> write(const arrow::RecordBatch& rows) = 0;
  /// What it holds that is not yet in the stream.
  virtual std::size_t memory_bytes() const = 0;
  /// Has the next `write` begin by handing what it holds to the stream.
  virtual void shed_memory() {}
  /// Ends the file, and closes the stream.
  virtual Result<> finish() = 0;
};

class Encoding : public Pinned {
 public:
  using Rows = std::shared_ptr<arrow::RecordBatch>;
  using OnUnfit = std::function<void(std::int64_t row, std::string_view reason)>;

  virtual std::string suffix() const = 0;
  /// A file with less would be written in pieces too small to read well.
  virtual std::size_t memory_per_file() const { return 4_MB; }
  /// Sees every batch first, and reports the rows that the format cannot hold. Returns all rows, as its encoders take
  /// them, in memory that is lent until the next call.
  virtual Rows prepare(Rows rows, const OnUnfit& on_unfit) = 0;
  virtual Result<std::unique_ptr<Encoder>> open(std::shared_ptr<arrow::io::OutputStream> stream) = 0;
};

/// Files take rows up to about `file_bytes`.
std::unique_ptr<Encoding> make_parquet_encoding(const FileSinkSettings& settings, std::int64_t file_bytes);
std::unique_ptr<Encoding> make_line_encoding(const FileSinkSettings& settings, std::int64_t file_bytes);
/// `memory_bytes` is for all open files.
std::unique_ptr<Encoding> make_orc_encoding(const FileSinkSettings& settings, std::int64_t file_bytes,
                                            std::size_t memory_bytes);

}  // namespace penstock::worker
