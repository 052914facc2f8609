// The formats with one row a line.
#include <arrow/array.h>
#include <arrow/io/compressed.h>
#include <arrow/record_batch.h>

#include "common/base/units.hpp"
#include "worker/batch/arrow.hpp"
#include "worker/batch/printer.hpp"
#include "worker/sink/files/compression.hpp"
#include "worker/sink/files/delimited_lines.hpp"

namespace penstock::worker {
namespace {

/// Small enough to stay in the processor's cache between our copy and the kernel's.
constexpr std::size_t chunk_bytes = 256_KB;
constexpr std::size_t compressor_bytes = 1500_KB;

std::string_view without_final_break(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

const arrow::BinaryArray& text_of(const arrow::RecordBatch& rows) {
  return static_cast<const arrow::BinaryArray&>(*rows.column(0));
}

void check_text(const arrow::BinaryArray& text, const Encoding::OnUnfit& on_unfit) {
  if (text.null_count() == 0 && !has_line_break(std::string_view(*text.value_data()))) return;
  for (std::int64_t row = 0; row < text.length(); ++row) {
    if (text.IsNull(row)) {
      on_unfit(row, "the value is null, which a text file cannot tell from an empty line");
    } else if (has_line_break(without_final_break(text.GetView(row)))) {
      on_unfit(row, "the value holds a line break, so it would read back as two rows");
    }
  }
}

class LineEncoder final : public Encoder {
 public:
  LineEncoder(FileFormat format, std::int64_t file_bytes, std::shared_ptr<arrow::io::OutputStream> file,
              std::shared_ptr<arrow::io::OutputStream> stream, std::unique_ptr<arrow::util::Codec> codec, Bytes& chunk)
      : format_(format),
        file_bytes_(file_bytes),
        file_(std::move(file)),
        codec_(std::move(codec)),
        stream_(std::move(stream)),
        chunk_(chunk) {}

  Result<std::int64_t> write(const arrow::RecordBatch& rows) override {
    if (format_ == FileFormat::jsonl)
      return write_lines(rows.num_rows(), json_printer(TRY(checked(rows.ToStructArray()))));
    return write_lines(rows.num_rows(), [&text = text_of(rows)](std::int64_t row, Bytes& out) {
      out.append(without_final_break(text.GetView(row)));
    });
  }

  std::size_t memory_bytes() const override { return codec_ ? compressor_bytes : 0; }
  Result<> finish() override { return checked(stream_->Close()); }

 private:
  Result<std::int64_t> write_lines(std::int64_t count, const auto& print) {
    std::int64_t row = 0;
    for (bool is_full = false; row < count && !is_full;) {
      const std::int64_t room = file_bytes_ - TRY(checked(file_->Tell()));
      chunk_.clear();
      for (; row < count && chunk_.size() < chunk_bytes; ++row, has_lines_ = true) {
        const std::size_t line_begin = chunk_.size();
        print(row, chunk_);
        chunk_.push_back('\n');
        is_full = has_lines_ && std::ssize(chunk_) > room;
        if (is_full) [[unlikely]] {
          chunk_.resize(line_begin);
          break;
        }
      }
      TRY(checked(stream_->Write(chunk_.view())));
    }
    return row;
  }

  FileFormat format_;
  std::int64_t file_bytes_;
  std::shared_ptr<arrow::io::OutputStream> file_;
  std::unique_ptr<arrow::util::Codec> codec_;
  /// The file, or a compressor in front of it.
  std::shared_ptr<arrow::io::OutputStream> stream_;
  Bytes& chunk_;
  bool has_lines_ = false;
};

class LineEncoding final : public Encoding {
 public:
  LineEncoding(const FileSinkSettings& settings, std::int64_t file_bytes)
      : format_(settings.format), codec_(codec_of(settings.compression)), file_bytes_(file_bytes) {
    if (format_ == FileFormat::csv || format_ == FileFormat::hive) delimited_.emplace(settings);
  }

  std::string suffix() const override {
    const std::string_view kind = format_ == FileFormat::jsonl ? "jsonl" : format_ == FileFormat::csv ? "csv" : "txt";
    return std::format(".{}{}", kind, codec_.line_suffix);
  }

  Rows prepare(Rows rows, const OnUnfit& on_unfit) override {
    if (format_ == FileFormat::text) check_text(text_of(*rows), on_unfit);
    return delimited_ ? delimited_->print(*rows, on_unfit) : rows;
  }

  Result<std::unique_ptr<Encoder>> open(std::shared_ptr<arrow::io::OutputStream> file) override {
    std::unique_ptr<arrow::util::Codec> codec = TRY(checked(arrow::util::Codec::Create(codec_.type, codec_.level)));
    std::shared_ptr<arrow::io::OutputStream> stream = file;
    if (codec) stream = TRY(checked(arrow::io::CompressedOutputStream::Make(codec.get(), file, memory_pool())));
    return std::make_unique<LineEncoder>(format_, file_bytes_, std::move(file), std::move(stream), std::move(codec),
                                         chunk_);
  }

 private:
  FileFormat format_;
  Codec codec_;
  std::int64_t file_bytes_;
  std::optional<DelimitedLines> delimited_;
  /// Shared by all open files, and empty between two writes.
  Bytes chunk_;
};

}  // namespace

std::unique_ptr<Encoding> make_line_encoding(const FileSinkSettings& settings, std::int64_t file_bytes) {
  return std::make_unique<LineEncoding>(settings, file_bytes);
}

}  // namespace penstock::worker
