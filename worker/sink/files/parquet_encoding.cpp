// Parquet, through Arrow's writer. A row group stays in memory, compressed, until it is shed or the file ends.
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <parquet/arrow/writer.h>

#include "common/base/units.hpp"
#include "worker/batch/arrow.hpp"
#include "worker/sink/files/compression.hpp"
#include "worker/sink/files/encoding.hpp"
#include "worker/sink/files/parquet_tuning.hpp"

namespace penstock::worker {
namespace {

/// The data may change, so a sample serves only for this many batches.
constexpr int batches_per_sample = 4000;
/// What the writer keeps outside its pool for each column of each row group, until the file ends.
constexpr std::int64_t footer_bytes_per_chunk = 2_KB;
constexpr std::int64_t footer_bytes_max = 8_MB;
/// What a column costs before it holds anything.
constexpr std::int64_t column_bytes_max = 32_KB;

std::int64_t leaf_count(const arrow::FieldVector& fields) {
  std::int64_t count = 0;
  for (const auto& field : fields) count += std::max<std::int64_t>(1, leaf_count(field->type()->fields()));
  return count;
}

class ParquetEncoder final : public Encoder {
 public:
  ParquetEncoder(std::shared_ptr<arrow::io::OutputStream> file, std::int64_t file_bytes, std::int64_t columns)
      : file_(std::move(file)), file_bytes_(file_bytes), columns_(columns) {}

  Result<> open(const arrow::Schema& schema, const parquet::WriterProperties& tuned, bool has_int96) {
    const auto properties = parquet::WriterProperties::Builder(tuned).memory_pool(&pool_)->build();
    parquet::ArrowWriterProperties::Builder types;
    if (has_int96) types.enable_deprecated_int96_timestamps();
    writer_ = TRY(checked(parquet::arrow::FileWriter::Open(schema, &pool_, file_, properties, types.build())));
    return {};
  }

  Result<std::int64_t> write(const arrow::RecordBatch& rows) override {
    // The pool holds spare capacity too, so a file ends a little below its limit.
    if (has_rows_ && TRY(checked(file_->Tell())) + pool_.bytes_allocated() >= file_bytes_) return 0;
    // Only here, since a row group that stayed empty would trip some readers. And only if that frees much: a row group
    // of a wide table takes megabytes from its first row on.
    const bool is_shedding = std::exchange(should_shed_, false) && pool_.bytes_allocated() > 2 * first_rows_bytes_;
    if (is_shedding && footer_bytes_ >= footer_bytes_max) return 0;
    if (is_shedding) TRY(checked(writer_->NewBufferedRowGroup()));
    TRY(checked(writer_->WriteRecordBatch(rows)));
    if (!std::exchange(has_rows_, true) || is_shedding) {
      first_rows_bytes_ = std::min(pool_.bytes_allocated(), columns_ * column_bytes_max);
      footer_bytes_ += columns_ * footer_bytes_per_chunk;
    }
    return rows.num_rows();
  }

  std::size_t memory_bytes() const override { return pool_.bytes_allocated() + footer_bytes_; }
  void shed_memory() override { should_shed_ = true; }

  Result<> finish() override {
    TRY(checked(writer_->Close()));
    return checked(file_->Close());
  }

 private:
  std::shared_ptr<arrow::io::OutputStream> file_;
  std::int64_t file_bytes_;
  arrow::ProxyMemoryPool pool_{memory_pool()};
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  std::int64_t columns_;
  std::int64_t first_rows_bytes_ = 0;
  std::int64_t footer_bytes_ = 0;
  bool has_rows_ = false;
  bool should_shed_ = false;
};

class ParquetEncoding final : public Encoding {
 public:
  ParquetEncoding(const FileSinkSettings& settings, std::int64_t file_bytes)
      : compression_(settings.compression), has_int96_(settings.has_int96_timestamps), file_bytes_(file_bytes) {}

  std::string suffix() const override { return std::format("{}.parquet", codec_of(compression_).infix); }

  Rows prepare(Rows rows, const OnUnfit& /*on_unfit*/) override {
    if (++batches_since_sample_ < batches_per_sample && rows->num_rows() < 2 * sample_rows_) return rows;
    schema_ = rows->schema();
    properties_ = tune_parquet(*rows, compression_);
    sample_rows_ = rows->num_rows();
    batches_since_sample_ = 0;
    return rows;
  }

  Result<std::unique_ptr<Encoder>> open(std::shared_ptr<arrow::io::OutputStream> stream) override {
    auto encoder = std::make_unique<ParquetEncoder>(std::move(stream), file_bytes_, leaf_count(schema_->fields()));
    TRY(encoder->open(*schema_, *TRY(properties_), has_int96_));
    return encoder;
  }

 private:
  Compression compression_;
  bool has_int96_;
  std::int64_t file_bytes_;
  std::shared_ptr<arrow::Schema> schema_;
  Result<std::shared_ptr<parquet::WriterProperties>> properties_;
  std::int64_t sample_rows_ = 0;
  int batches_since_sample_ = 0;
};

}  // namespace

std::unique_ptr<Encoding> make_parquet_encoding(const FileSinkSettings& settings, std::int64_t file_bytes) {
  return std::make_unique<ParquetEncoding>(settings, file_bytes);
}

}  // namespace penstock::worker
