// Prints rows as CSV or as Hive's delimited text. A row that would read back as anything else is unfit.
#pragma once

#include "worker/batch/printer.hpp"
#include "worker/sink/files/encoding.hpp"

namespace penstock::worker {

/// Hadoop's readers end a line at either.
inline bool has_line_break(std::string_view text) { return text.contains('\n') || text.contains('\r'); }

class DelimitedLines {
 public:
  explicit DelimitedLines(const FileSinkSettings& settings);

  /// One column with a line for each row, without its line break. It is lent until the next call.
  Encoding::Rows print(const arrow::RecordBatch& rows, const Encoding::OnUnfit& on_unfit);

 private:
  using Array = std::shared_ptr<arrow::Array>;

  Printer csv_field(const Array& array);
  void print_csv_text(std::string_view text, Bytes& out);

  /// `level` counts the separators that stand around it.
  Printer hive_field(const Array& array, int level);
  Printer hive_value(const Array& array, int level);
  Printer hive_list(const Array& array, Printer element, int level);
  Printer hive_time(const Array& array);

  bool is_csv_;
  /// From the outermost in.
  std::string separators_;
  std::optional<Zone> zone_;
  Bytes lines_;
  Buffer<std::int32_t> ends_;
  Bytes scratch_;
  /// Of the field that is being printed. Empty while it fits.
  std::string_view problem_;
};

}  // namespace penstock::worker
