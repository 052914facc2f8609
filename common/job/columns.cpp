#include "common/job/columns.hpp"

#include <regex>

#include "common/base/text.hpp"
#include "common/job/record_columns.hpp"

namespace penstock {
namespace {

Result<int> input_column(TransformSettings& columns, std::string_view name) {
  if (const auto index = find_field(columns.input, name)) return *index;
  if (const auto index = find_field(record_columns(), name)) {
    columns.input.push_back(record_columns()[*index]);
    return std::ssize(columns.input) - 1;
  }
  std::vector<std::string> known = field_names(columns.input);
  for (const Field& field : record_columns()) known.push_back(field.name);
  return fail(Cure::fix_input, "there is no column '{}'{}", excerpt(name), suggestion(name, known));
}

Result<int> add_output(TransformSettings& columns, int source, const std::string& name) {
  if (find_field(columns.output, name)) return fail(Cure::fix_input, "the column '{}' is selected twice", name);
  columns.sources.push_back(source);
  columns.output.emplace_back(columns.input[source]).name = name;
  return std::ssize(columns.output) - 1;
}

std::string unquoted(const std::string& name) { return name.starts_with('`') ? name.substr(1, name.size() - 2) : name; }

}  // namespace

TransformSettings columns_of(const SourceSettings& source) {
  TransformSettings columns{.input = source.schema};
  if (source.unknown_fields == UnknownFields::keep) columns.input.push_back({.name = std::string(rest_column)});
  return columns;
}

Result<> select(TransformSettings& columns, std::string_view item) {
  static const std::regex plain_name(R"((`[^`]+`|[^\s`!-/:-@[-^{-~]+)(?:\s+as\s+(`[^`]+`|\w+))?)", std::regex::icase);
  const std::string text(trim(item));
  if (text == "*") {
    for (int i = 0; i < std::ssize(columns.input); ++i) {
      const std::string& name = columns.input[i].name;
      if (!find_field(record_columns(), name)) TRY(add_output(columns, i, name));
    }
  } else if (std::smatch parts; text.size() < 1000 && std::regex_match(text, parts, plain_name)) {
    const int source = TRY(input_column(columns, unquoted(parts[1])));
    TRY(add_output(columns, source, parts[2].matched ? unquoted(parts[2]) : columns.input[source].name));
  } else {
    return fail(Cure::fix_input, R"(expected "*", a column's name, or "name AS alias", not '{}')", excerpt(item));
  }
  columns.selected_count = static_cast<int>(columns.output.size());
  return {};
}

Result<int> sink_column(TransformSettings& columns, std::string_view name) {
  if (const auto index = find_field(columns.output, name)) return *index;
  const int source = TRY(input_column(columns, name));
  return add_output(columns, source, columns.input[source].name);
}

}  // namespace penstock
