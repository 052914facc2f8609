// The seam for source formats: turns one record's value into one row.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "common/base/utility.hpp"
#include "common/job/job.hpp"
#include "worker/batch/column.hpp"

namespace penstock::worker {

class ValueFormat : public Pinned {
 public:
  /// Appends to each child of the struct column that the format was made for. If it returns false, `problem` says why,
  /// and the caller takes back what was appended. `value` is followed by `Records::padding` readable bytes.
  virtual bool decode(std::string_view value) = 0;
  const std::string& problem() const { return problem_; }

  /// How many values the last record made beyond one for each of the schema's own columns.
  std::int64_t nested_cells() const { return nested_cells_; }
  /// Since the last call.
  virtual NameCounts take_unknown_fields() { return {}; }

 protected:
  bool refuse(std::string problem) {
    problem_ = std::move(problem);
    return false;
  }

  std::int64_t nested_cells_ = 0;

 private:
  std::string problem_;
};

/// With `rest`, unknown fields are appended there.
std::unique_ptr<ValueFormat> make_json_format(const SourceSettings& settings, Column& row, Column* rest);
/// Bytes that are not UTF-8 would make a Parquet or JSON file unreadable, but do no harm to a text file or a cell.
std::unique_ptr<ValueFormat> make_text_format(Column& row, bool needs_utf8);

}  // namespace penstock::worker
