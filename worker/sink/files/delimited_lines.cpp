#include "worker/sink/files/delimited_lines.hpp"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "worker/batch/arrow.hpp"

namespace penstock::worker {
namespace {

using arrow::Type;

constexpr std::string_view hive_null = "\\N";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view line_break_problem = "holds a line break, so it would read back as two rows";

/// As Java trims.
bool is_blank(char letter) { return static_cast<unsigned char>(letter) <= ' '; }

/// One pass that the compiler vectorizes, after which few values need a closer look.
bool has_control_or(std::string_view text, char first, char second) {
  unsigned char found = 0;
  for (const char letter : text)
    found |= static_cast<unsigned char>(static_cast<unsigned char>(letter) < ' ') |
             static_cast<unsigned char>(letter == first) | static_cast<unsigned char>(letter == second);
  return found != 0;
}

Printer on_strings(const std::shared_ptr<arrow::Array>& array, auto print) {
  return [strings = std::static_pointer_cast<arrow::BinaryArray>(array), print](std::int64_t row, Bytes& out) {
    print(strings->GetView(row), out);
  };
}

}  // namespace

DelimitedLines::DelimitedLines(const FileSinkSettings& settings)
    : is_csv_(settings.format == FileFormat::csv), separators_(1, settings.separator), zone_(settings.zone) {
  for (char separator = 2; separator <= hive_separator_count; ++separator) separators_ += separator;
}

Encoding::Rows DelimitedLines::print(const arrow::RecordBatch& rows, const Encoding::OnUnfit& on_unfit) {
  std::vector<Printer> fields;
  for (const Array& column : rows.columns()) fields.push_back(is_csv_ ? csv_field(column) : hive_field(column, 1));
  lines_.clear();
  lines_.room_for(1);
  ends_.clear();
  ends_.push_back(0);
  for (std::int64_t row = 0; row < rows.num_rows(); ++row) {
    for (int i = 0; i < std::ssize(fields); ++i) {
      if (i > 0) lines_.push_back(separators_[0]);
      fields[i](row, lines_);
      if (!problem_.empty()) [[unlikely]]
        on_unfit(row, std::format("the column '{}' {}", rows.column_name(i), std::exchange(problem_, "")));
    }
    const std::string_view line = lines_.view(ends_.back(), lines_.size());
    if (is_csv_ && std::ranges::all_of(line, is_blank))
      on_unfit(row, "every column is null, and readers skip a blank line");
    if (line.starts_with(byte_order_mark)) on_unfit(row, "it starts with a byte order mark, which readers may drop");
    ends_.push_back(static_cast<std::int32_t>(lines_.size()));
  }
  const auto lines =
      std::make_shared<arrow::BinaryArray>(rows.num_rows(), arrow::Buffer::Wrap(ends_.data(), ends_.size()),
                                           arrow::Buffer::Wrap(lines_.data(), lines_.size()));
  return arrow::RecordBatch::Make(arrow::schema({arrow::field("line", arrow::binary())}), rows.num_rows(), {lines});
}

Printer DelimitedLines::csv_field(const Array& array) {
  Printer value;
  if (array->type_id() == Type::STRING) {
    value = on_strings(array, std::bind_front(&DelimitedLines::print_csv_text, this));
  } else if (array->type_id() == Type::BINARY) {
    value = on_strings(array, [this](std::string_view bytes, Bytes& out) { print_csv_text(to_base64(bytes), out); });
  } else if (array->num_fields() > 0) {
    value = [this, json = json_printer(array)](std::int64_t row, Bytes& out) {
      scratch_.resize(0);
      json(row, scratch_);
      print_csv_text(scratch_.view(), out);
    };
  } else {
    value = plain_printer(array);
  }
  return or_null(array, std::move(value), "");
}

// Quotes also tell an empty string from null, and keep readers from trimming a value or taking it for a comment.
void DelimitedLines::print_csv_text(std::string_view text, Bytes& out) {
  if (!text.empty() && !has_control_or(text, separators_[0], '"') && text.front() != ' ' && text.back() != ' ' &&
      text.front() != '#' && !text.starts_with(byte_order_mark)) {
    out.append(text);
    return;
  }
  // NOLINTNEXTLINE(misc-const-correctness): it is written through.
  char* next = out.room_for((2 * text.size()) + 2);
  *next++ = '"';
  for (const char letter : text) {
    if (letter == '\n' || letter == '\r') problem_ = line_break_problem;
    if (letter == '"') *next++ = '"';
    *next++ = letter;
  }
  *next++ = '"';
  out.resize(next - out.data());
}

Printer DelimitedLines::hive_field(const Array& array, int level) {
  Printer value = hive_value(array, level);
  if (array->type_id() != Type::STRING && array->num_fields() == 0) return or_null(array, std::move(value), hive_null);
  const auto checked_value = [this, value = std::move(value)](std::int64_t row, Bytes& out) {
    const std::size_t begin = out.size();
    value(row, out);
    if (out.view(begin, out.size()) == hive_null)
      problem_ = R"(holds a value whose text is \N, which Hive reads as null)";
  };
  return or_null(array, checked_value, hive_null);
}

Printer DelimitedLines::hive_value(const Array& array, int level) {
  switch (array->type_id()) {
    case Type::STRING:
      return on_strings(array, [this, level](std::string_view text, Bytes& out) {
        out.append(text);
        if (!has_control_or(text, separators_[0], separators_[0])) return;
        if (has_line_break(text)) problem_ = line_break_problem;
        if (text.find_first_of(separators_.data(), 0, level) != std::string_view::npos)
          problem_ = "holds a separator, so it would read back as two values";
      });
    case Type::BINARY:
      return on_strings(array, [](std::string_view bytes, Bytes& out) { out.append(to_base64(bytes)); });
    case Type::TIMESTAMP:
      return hive_time(array);
    case Type::LIST:
      return hive_list(array, hive_field(static_cast<const arrow::ListArray&>(*array).values(), level + 1), level);
    case Type::MAP: {
      const auto& map = static_cast<const arrow::MapArray&>(*array);
      const auto entry = [key = hive_field(map.keys(), level + 2), value = hive_field(map.items(), level + 2),
                          separator = separators_[level + 1]](std::int64_t i, Bytes& out) {
        key(i, out);
        out.push_back(separator);
        value(i, out);
      };
      return hive_list(array, entry, level);
    }
    case Type::STRUCT: {
      std::vector<Printer> members;
      for (const Array& member : static_cast<const arrow::StructArray&>(*array).fields())
        members.push_back(hive_field(member, level + 1));
      return [members = std::move(members), separator = separators_[level]](std::int64_t row, Bytes& out) {
        for (const Printer& member : members) {
          if (&member != members.data()) out.push_back(separator);
          member(row, out);
        }
      };
    }
    default:
      return plain_printer(array);
  }
}

Printer DelimitedLines::hive_list(const Array& array, Printer element, int level) {
  return [this, list = std::static_pointer_cast<arrow::ListArray>(array), element = std::move(element),
          separator = separators_[level]](std::int64_t row, Bytes& out) {
    const std::size_t begin = out.size();
    for (std::int64_t i = list->value_offset(row); i < list->value_offset(row + 1); ++i) {
      if (i > list->value_offset(row)) out.push_back(separator);
      element(i, out);
    }
    if (out.size() == begin && list->value_length(row) > 0)
      problem_ = "holds an array of one empty value, which Hive reads as an empty array";
  };
}

Printer DelimitedLines::hive_time(const Array& array) {
  return [this, times = std::static_pointer_cast<arrow::TimestampArray>(array), is_instant = has_instants(*array)](
             std::int64_t row, Bytes& out) {
    using namespace std::chrono;
    const microseconds value(times->Value(row));
    const LocalTime local = is_instant ? zone_->to_local(Instant(value)) : LocalTime(value);
    if (local < local_days(year(1) / 1 / 1) || local >= local_days(year(10'000) / 1 / 1))
      problem_ = "holds a time that is outside the years 1 to 9999 in the sink's timezone";
    print_time(local.time_since_epoch().count(), " ", out);
  };
}

}  // namespace penstock::worker
