#include "common/hive/table_fit.hpp"

#include <algorithm>
#include <ranges>

#include "common/base/text.hpp"
#include "common/hdfs/name_nodes.hpp"

namespace penstock::hive {
namespace {

std::string class_name(const std::string& qualified) { return qualified.substr(qualified.rfind('.') + 1); }

std::string describe(std::span<const Column> columns) {
  std::vector<std::string> parts;
  for (const Column& column : columns) parts.push_back(column.name + ' ' + column.type);
  return parts.empty() ? "none" : '(' + join(parts, ", ") + ')';
}

std::string plain_type(std::string type) {
  std::erase_if(type, [](char letter) { return letter == ' ' || letter == '`'; });
  return lower_case(type);
}

bool is_same_place(std::string_view text, const Location& location) {
  const auto [scheme, authority, path] = Url::parse(text);
  if (const auto* local = std::get_if<LocalLocation>(&location)) return scheme == "file" && path == local->path;
  if (const auto* s3 = std::get_if<S3Location>(&location))
    return scheme.starts_with("s3") && authority == s3->bucket && path.relative_path() == s3->prefix;
  const auto& hdfs = std::get<HdfsLocation>(location);
  if (!scheme.ends_with("hdfs") || path != hdfs.path) return false;
  // One cluster has several addresses.
  const auto ours = hdfs::find_name_nodes(hdfs);
  const auto theirs = hdfs::find_name_nodes({.scheme = scheme, .authority = authority});
  return ours && theirs && std::ranges::find_first_of(*ours, *theirs) != ours->end();
}

/// Whether a key of that type reads every value that the template gives.
bool can_hold(const std::string& type, const Template& value) {
  if (type == "string") return true;
  // No time code gives more digits at any other time.
  const std::chrono::local_seconds latest(std::chrono::local_days(std::chrono::year(2099) / 12 / 31) + 24h - 1s);
  std::string sample;
  for (const Placeholder& placeholder : value.placeholders) {
    if (placeholder.time_format.empty()) return false;
    sample += placeholder.prefix + std::vformat(placeholder.time_format, std::make_format_args(latest));
  }
  sample += value.suffix;
  if (type == "tinyint") return parse_number<std::int8_t>(sample).has_value();
  if (type == "smallint") return parse_number<std::int16_t>(sample).has_value();
  if (type == "int") return parse_number<std::int32_t>(sample).has_value();
  if (type == "bigint") return parse_number<std::int64_t>(sample).has_value();
  if (type.starts_with("varchar(")) return parse_number<std::size_t>(type.substr(8, type.size() - 9)) >= sample.size();
  return type == "date" && sample == "2099-12-31";
}

class Comparison {
 public:
  Comparison(const Table& found, const Table& wanted, const FileSinkSettings& sink)
      : found_(found), wanted_(wanted), sink_(sink) {
    compare_kind();
    if (found.location.ends_with("__PLACEHOLDER__")) {
      differences.emplace_back("Spark has made it in a way that only Spark can read");
      return;
    }
    if (!is_same_place(found.location, sink.location)) differ("its location", found.location, wanted.location);
    compare_keys();
    // Each line of `text` is whatever its producer made it, so only the table knows its columns.
    if (compare_format() && sink.format != FileFormat::text) compare_columns();
  }

  std::vector<std::string> differences;
  std::vector<std::string> surplus;
  std::vector<Column> missing;

 private:
  void differ(std::string_view what, std::string_view theirs, std::string_view ours) {
    differences.push_back(std::format("{} is {}, and the job's is {}", what, theirs, ours));
  }

  void compare_kind() {
    if (lower_case(property(found_.properties, "transactional")) == "true")
      differences.emplace_back("it is transactional, so only Hive may write it");
    if (found_.kind.contains("VIEW")) differences.emplace_back("it is a view");
    if (found_.is_bucketed) differences.emplace_back("it is bucketed, and the job's files are not");
    for (const char* name : {"table_type", "storage_handler", "spark.sql.sources.provider"}) {
      const std::string value = lower_case(property(found_.properties, name));
      if (std::ranges::any_of(std::array{"iceberg", "delta", "hudi", "handler"},
                              [&](auto word) { return value.contains(word); }))
        differences.push_back(std::format("its {} is {}, which keeps its own list of files", name, value));
    }
  }

  void compare_keys() {
    bool fits = found_.partition_keys.size() == wanted_.partition_keys.size();
    for (const auto& [theirs, ours, key] :
         std::views::zip(found_.partition_keys, wanted_.partition_keys, sink_.layout)) {
      const std::string type = plain_type(theirs.type);
      fits = fits && lower_case(theirs.name) == ours.name &&
             (type == ours.type || type == lower_case(to_string(ours.exact_type)) || can_hold(type, key.value));
    }
    if (!fits) differ("its list of partition keys", describe(found_.partition_keys), describe(wanted_.partition_keys));
  }

  /// Hive lets the table's own properties override these.
  std::string serde_property(const std::string& name, std::string_view usual) const {
    return property(found_.properties, name, property(found_.serde_properties, name, usual));
  }

  void expect_property(const std::string& name, std::string_view usual, std::string_view ours) {
    std::string theirs = serde_property(name, usual);
    // A separator may be given by its number.
    if (const auto code = parse_number<char>(theirs); code && name.ends_with("delim")) theirs = std::string(1, *code);
    if (theirs != ours) differ("its property " + name, literal(theirs), literal(ours));
  }

  bool compare_format() {
    const bool has_same_input = class_name(found_.input_format) == class_name(wanted_.input_format);
    const bool has_same_serde = lower_case(class_name(found_.serde)) == lower_case(class_name(wanted_.serde));
    if (!has_same_input || (!has_same_serde && sink_.format != FileFormat::text)) {
      differ("its format", class_name(has_same_input ? found_.serde : found_.input_format),
             class_name(has_same_input ? wanted_.serde : wanted_.input_format));
      return false;
    }
    if (is_lines(sink_.format)) {
      for (const char* name : {"skip.header.line.count", "skip.footer.line.count"}) expect_property(name, "0", "0");
    }
    const std::string separator(1, sink_.separator);
    if (sink_.format == FileFormat::csv) {
      expect_property("separatorChar", ",", separator);
      expect_property("quoteChar", "\"", "\"");
      expect_property("escapeChar", "\\", wanted_.serde_properties.at("escapeChar"));
    }
    if (sink_.format == FileFormat::hive) {
      expect_property("field.delim", serde_property("serialization.format", "\x01"), separator);
      expect_property("serialization.null.format", "\\N", "\\N");
      expect_property("escape.delim", "", "");
      if (std::ranges::none_of(sink_.stored, &Type::is_nested, &Field::type)) return true;
      // Before version 3, Hive misspelled it.
      expect_property("collection.delim", serde_property("colelction.delim", "\x02"), "\x02");
      expect_property("mapkey.delim", "\x03", "\x03");
    }
    return true;
  }

  void compare_columns() {
    std::map<std::string, std::string> types;
    for (const Column& column : found_.columns) types[lower_case(column.name)] = plain_type(column.type);
    for (const auto& [ours, field] : std::views::zip(wanted_.columns, sink_.stored)) {
      const auto theirs = types.extract(ours.name);
      if (theirs.empty()) {
        missing.push_back(ours);
      } else if (sink_.format != FileFormat::csv && theirs.mapped() != plain_type(ours.type) &&
                 theirs.mapped() != lower_case(to_string(field.type))) {
        differ(std::format("its column '{}'", ours.name), theirs.mapped(), ours.type);
      }
    }
    for (const auto& [name, type] : types)
      surplus.push_back(std::format("it has a column '{}', which the job lacks", name));
    const bool goes_by_name = sink_.format == FileFormat::parquet || sink_.format == FileFormat::jsonl;
    if (goes_by_name) return;
    const auto [theirs, ours] = std::ranges::mismatch(
        found_.columns, wanted_.columns,
        [](const Column& one, const Column& other) { return lower_case(one.name) == other.name; });
    if (theirs != found_.columns.end() && ours != wanted_.columns.end())
      differ(std::format("this format goes by position, and its column {}", theirs - found_.columns.begin() + 1),
             theirs->name, ours->name);
  }

  const Table& found_;
  const Table& wanted_;
  const FileSinkSettings& sink_;
};

}  // namespace

Result<std::vector<Column>> check_fit(const Table& found, const Table& wanted, const FileSinkSettings& sink,
                                      bool may_have_more) {
  Comparison comparison(found, wanted, sink);
  if (!may_have_more) std::ranges::move(comparison.surplus, std::back_inserter(comparison.differences));
  if (comparison.differences.empty()) return std::move(comparison.missing);
  return fail(Cure::fix_input,
              "the table {} disagrees with the job: {}. Change the job file or the table, or name another table. "
              "To see the one that fits, run: penstock ddl JOB",
              wanted.qualified_name(), join(comparison.differences, "; "));
}

}  // namespace penstock::hive
