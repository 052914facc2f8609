// An Upload as an Arrow stream, which gathers small writes.
#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/result.h>

#include "common/base/buffer.hpp"
#include "common/base/units.hpp"
#include "common/store/store.hpp"

namespace penstock::worker {

class UploadStream final : public arrow::io::OutputStream {
 public:
  explicit UploadStream(std::unique_ptr<Upload> upload) : upload_(std::move(upload)) {}

  using OutputStream::Write;
  arrow::Status Write(const void* data, std::int64_t size) override {
    if (closed()) return arrow::Status::OK();
    const std::string_view bytes(static_cast<const char*>(data), size);
    size_ += size;
    if (pending_.size() + bytes.size() > gathered_bytes_max) ARROW_RETURN_NOT_OK(Flush());
    if (bytes.size() > gathered_bytes_max) return send(bytes);
    pending_.append(bytes);
    return arrow::Status::OK();
  }

  arrow::Status Flush() override {
    const arrow::Status status = closed() || pending_.empty() ? arrow::Status::OK() : send(pending_.view());
    pending_.clear();
    return status;
  }

  arrow::Status Close() override {
    ARROW_RETURN_NOT_OK(Flush());
    if (!closed()) std::exchange(upload_, nullptr)->seal();
    return arrow::Status::OK();
  }

  /// Arrow's writers finish their file when they are destroyed. After this, what they write goes nowhere.
  arrow::Status Abort() override {
    upload_.reset();
    return arrow::Status::OK();
  }

  bool closed() const override { return !upload_; }
  arrow::Result<std::int64_t> Tell() const override { return size_; }
  std::int64_t size() const { return size_; }

 private:
  static constexpr std::size_t gathered_bytes_max = 64_KB;

  arrow::Status send(std::string_view bytes) {
    const Result<> written = upload_->write(bytes);
    return written ? arrow::Status::OK() : arrow::Status::IOError(written.error().message);
  }

  std::unique_ptr<Upload> upload_;
  Bytes pending_;
  std::int64_t size_ = 0;
};

}  // namespace penstock::worker
