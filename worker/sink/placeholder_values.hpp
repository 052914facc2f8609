// What one placeholder of a template stands for in the rows of one batch.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "common/base/iso_time.hpp"
#include "common/base/time.hpp"
#include "common/job/template.hpp"
#include "worker/batch/printer.hpp"

namespace penstock::worker {

class PlaceholderValues {
 public:
  /// `now` is the value of `_now`.
  PlaceholderValues(const Placeholder& placeholder, const arrow::RecordBatch& rows, std::optional<Zone>& zone,
                    WallTime now);

  bool is_null(std::int64_t row) const;
  /// With the literal text that stands before it. Not for a null.
  void append_text(std::int64_t row, Bytes& out) const;

  /// Sets a bit for the rows whose value may differ from that of the row before.
  void mark_changes(std::span<std::int32_t> changes) const;
  /// Cheaper than the text. It ends with its length, so that several keys cannot be mistaken for one another.
  void append_key(std::int64_t row, Bytes& key) const;

 private:
  std::chrono::seconds span(std::int64_t row) const { return spans_[array_ ? row : 0]; }
  std::chrono::seconds span_of(std::chrono::microseconds local) const;
  void find_spans(std::optional<Zone>& zone);

  const Placeholder* placeholder_;
  /// Null for `_now`.
  std::shared_ptr<arrow::Array> array_;
  Printer print_;
  /// For a formatted time: the local time at which each row's step begins.
  std::vector<std::chrono::seconds> spans_;
  /// The last one that was formatted.
  mutable std::optional<std::chrono::seconds> formatted_span_;
  mutable std::string formatted_;
};

}  // namespace penstock::worker
