// ORC, through its own library, since Arrow's adapter neither counts nor bounds its memory.
#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <malloc.h>
#include <orc/OrcFile.hh>

#include "worker/batch/arrow.hpp"
#include "worker/sink/files/compression.hpp"
#include "worker/sink/files/orc_columns.hpp"

namespace penstock::worker {
namespace {

/// The writer keeps the memory of its largest stripe, so few files are open, each with a fixed share.
constexpr std::size_t open_files = 2;
/// What the writer keeps outside its pool for each column of each stripe, until the file ends.
constexpr std::size_t footer_bytes_per_column = 300;

class CountingPool final : public orc::MemoryPool {
 public:
  char* malloc(std::uint64_t size) override {
    void* memory = ::malloc(size);
    bytes += malloc_usable_size(memory);
    return static_cast<char*>(memory);
  }

  void free(char* memory) override {
    bytes -= malloc_usable_size(memory);
    ::free(memory);
  }

  std::size_t bytes = 0;
};

class OrcStream final : public orc::OutputStream {
 public:
  explicit OrcStream(std::shared_ptr<arrow::io::OutputStream> file) : file_(std::move(file)) {}

  std::uint64_t getLength() const override { return file_->Tell().ValueOr(0); }
  std::uint64_t getNaturalWriteSize() const override { return 64_KB; }
  const std::string& getName() const override { return name_; }
  void write(const void* bytes, std::size_t size) override {
    raise(file_->Write(bytes, static_cast<std::int64_t>(size)));
  }
  void close() override { raise(file_->Close()); }

 private:
  static void raise(const arrow::Status& status) {
    if (!status.ok()) throw std::runtime_error(status.message());
  }

  std::shared_ptr<arrow::io::OutputStream> file_;
  std::string name_;
};

Result<> catching(const auto& step) {
  try {
    step();
    return {};
  } catch (const std::exception& error) {
    return fail(Cure::retry, "{}", error.what());
  }
}

class OrcEncoding final : public Encoding {
 public:
  OrcEncoding(const FileSinkSettings& settings, std::int64_t file_bytes, std::size_t memory_bytes)
      : compression_(settings.compression),
        file_bytes_(file_bytes),
        memory_per_file_(memory_bytes / open_files),
        type_(to_orc({.kind = Kind::structure, .children = settings.stored})),
        columns_(settings.zone),
        vector_(type_->createRowBatch(1, *orc::getDefaultPool())) {}

  std::string suffix() const override { return std::format("{}.orc", codec_of(compression_).infix); }
  std::size_t memory_per_file() const override { return memory_per_file_; }

  Rows prepare(Rows rows, const OnUnfit& on_unfit) override {
    for (const auto& column : rows->columns()) columns_.check(*column, on_unfit);
    return rows;
  }

  Result<std::unique_ptr<Encoder>> open(std::shared_ptr<arrow::io::OutputStream> stream) override;

 private:
  class OrcEncoder;

  std::size_t column_count() const { return type_->getMaximumColumnId() + 1; }

  orc::WriterOptions options() const {
    constexpr std::array kinds{orc::CompressionKind_NONE, orc::CompressionKind_SNAPPY, orc::CompressionKind_ZLIB,
                               orc::CompressionKind_ZSTD};
    // A column has up to five streams, each with about three blocks in the making.
    const std::size_t block_bytes =
        std::clamp<std::size_t>(std::bit_floor(memory_per_file_ / (24 * column_count())), 1_KB, 64_KB);
    orc::WriterOptions options;
    options.setCompression(kinds.at(std::to_underlying(compression_)))
        .setStripeSize(std::min<std::size_t>(memory_per_file_ * 2 / 3, file_bytes_ / 2))
        .setCompressionBlockSize(block_bytes)
        .setMemoryBlockSize(block_bytes)
        .setOutputBufferCapacity(block_bytes);
    return options;
  }

  Compression compression_;
  std::int64_t file_bytes_;
  std::size_t memory_per_file_;
  std::unique_ptr<orc::Type> type_;
  OrcColumns columns_;
  /// Shared by all open files.
  std::unique_ptr<orc::ColumnVectorBatch> vector_;
};

class OrcEncoding::OrcEncoder final : public Encoder {
 public:
  OrcEncoder(OrcEncoding& encoding, std::shared_ptr<arrow::io::OutputStream> file)
      : encoding_(encoding), stream_(std::move(file)) {}

  Result<> open() {
    return catching([&] { writer_ = orc::createWriter(*encoding_.type_, &stream_, options_.setMemoryPool(&pool_)); });
  }

  Result<std::int64_t> write(const arrow::RecordBatch& rows) override {
    const std::uint64_t length = stream_.getLength();
    if (stripes_ > 0 && std::cmp_greater(length + options_.getStripeSize(), encoding_.file_bytes_)) return 0;
    encoding_.columns_.fill(*TRY(checked(rows.ToStructArray())), *encoding_.vector_);
    TRY(catching([&] { writer_->add(*encoding_.vector_); }));
    if (stream_.getLength() > length) ++stripes_;
    return rows.num_rows();
  }

  std::size_t memory_bytes() const override {
    return pool_.bytes + (stripes_ * encoding_.column_count() * footer_bytes_per_column);
  }

  Result<> finish() override {
    return catching([&] { writer_->close(); });
  }

 private:
  OrcEncoding& encoding_;
  OrcStream stream_;
  CountingPool pool_;
  orc::WriterOptions options_ = encoding_.options();
  std::unique_ptr<orc::Writer> writer_;
  std::size_t stripes_ = 0;
};

Result<std::unique_ptr<Encoder>> OrcEncoding::open(std::shared_ptr<arrow::io::OutputStream> stream) {
  auto encoder = std::make_unique<OrcEncoder>(*this, std::move(stream));
  TRY(encoder->open());
  return encoder;
}

}  // namespace

std::unique_ptr<Encoding> make_orc_encoding(const FileSinkSettings& settings, std::int64_t file_bytes,
                                            std::size_t memory_bytes) {
  return std::make_unique<OrcEncoding>(settings, file_bytes, memory_bytes);
}

}  // namespace penstock::worker
