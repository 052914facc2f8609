// Parquet, through Arrow's writer. A row group stays in memory, compressed, until it is shed or the file ends.
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>

#include "worker/batch/arrow.hpp"
#include "worker/sink/compression.hpp"
#include "worker/sink/encoding.hpp"
#include "worker/sink/parquet_tuning.hpp"

namespace penstock::worker {
namespace {

/// The data may change, so a sample serves only for this many batches.
constexpr int batches_per_sample = 4000;

class ParquetEncoder final : public Encoder {
 public:
  ParquetEncoder(std::shared_ptr<arrow::io::OutputStream> file, std::int64_t file_bytes)
      : file_(std::move(file)), file_bytes_(file_bytes) {}

  Result<> open(const arrow::Schema& schema, const parquet::WriterProperties& tuned) {
    const auto properties = parquet::WriterProperties::Builder(tuned).memory_pool(&pool_)->build();
    writer_ = TRY(checked(parquet::arrow::FileWriter::Open(schema, &pool_, file_, properties)));
    return {};
  }

  Result<std::int64_t> write(const arrow::RecordBatch& rows) override {
    // The pool holds spare capacity too, so a file ends a little below its limit.
    if (has_rows_ && TRY(checked(file_->Tell())) + pool_.bytes_allocated() >= file_bytes_) return 0;
    // Only here, since a row group that stayed empty would trip some readers.
    if (std::exchange(should_shed_, false) && has_rows_) TRY(checked(writer_->NewBufferedRowGroup()));
    TRY(checked(writer_->WriteRecordBatch(rows)));
    has_rows_ = true;
    return rows.num_rows();
  }

  std::size_t memory_bytes() const override { return pool_.bytes_allocated(); }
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
  bool has_rows_ = false;
  bool should_shed_ = false;
};

class ParquetEncoding final : public Encoding {
 public:
  ParquetEncoding(Compression compression, std::int64_t file_bytes)
      : compression_(compression), file_bytes_(file_bytes) {}

  std::string suffix() const override { return std::format("{}.parquet", codec_of(compression_).parquet_infix); }

  void inspect(const arrow::RecordBatch& rows, const OnUnfit& /*on_unfit*/) override {
    if (++batches_since_sample_ < batches_per_sample && rows.num_rows() < 2 * sample_rows_) return;
    schema_ = rows.schema();
    properties_ = tune_parquet(rows, compression_);
    sample_rows_ = rows.num_rows();
    batches_since_sample_ = 0;
  }

  Result<std::unique_ptr<Encoder>> open(std::shared_ptr<arrow::io::OutputStream> stream) override {
    auto encoder = std::make_unique<ParquetEncoder>(std::move(stream), file_bytes_);
    TRY(encoder->open(*schema_, *TRY(properties_)));
    return encoder;
  }

 private:
  Compression compression_;
  std::int64_t file_bytes_;
  std::shared_ptr<arrow::Schema> schema_;
  Result<std::shared_ptr<parquet::WriterProperties>> properties_;
  std::int64_t sample_rows_ = 0;
  int batches_since_sample_ = 0;
};

}  // namespace

std::unique_ptr<Encoding> make_parquet_encoding(Compression compression, std::int64_t file_bytes) {
  return std::make_unique<ParquetEncoding>(compression, file_bytes);
}

}  // namespace penstock::worker
