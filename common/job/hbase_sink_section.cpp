#include <regex>

#include "common/base/text.hpp"
#include "common/base/units.hpp"
#include "common/job/cell_sources.hpp"
#include "common/job/columns.hpp"
#include "common/job/sections.hpp"

namespace penstock {
namespace {

/// HBase's own default, and what fits a gateway's default frame together with the call around it.
constexpr std::size_t usual_cell_bytes_max = 10_MB;
constexpr std::size_t framed_cell_bytes_max = 2_MB - 4_KB;

Result<> read_url(std::string_view url, HBaseSinkSettings& settings) {
  const std::size_t scheme_end = url.find("://");
  const std::string scheme = lower_case(url.substr(0, scheme_end));
  if (scheme_end == std::string_view::npos || (scheme != "hbase" && scheme != "thrift")) {
    return fail(Cure::fix_input,
                R"(expected "hbase://MASTER:16000", or "thrift://GATEWAY:9090" for a Thrift2 gateway)");
  }
  if (scheme == "thrift") settings.thrift.emplace();
  for (std::string_view part : split(url, ',')) {
    part = trim(part);
    if (lower_case(part).starts_with(scheme + "://")) part.remove_prefix(scheme_end + 3);
    if (part.ends_with('/')) part.remove_suffix(1);
    if (part.find_first_of("/@? ") != std::string_view::npos) {
      return fail(Cure::fix_input, "expected only HOST:PORT after {}://, with commas between several", scheme);
    }
    const bool has_port = part.contains(':') && !part.ends_with(']');
    const std::string_view port = has_port ? "" : settings.thrift ? ":9090" : ":16000";
    settings.addresses.push_back(TRY(Address::parse(std::format("{}{}", part, port))));
  }
  return {};
}

Result<> read_thrift(const Setting& thrift, HBaseSinkSettings& settings) {
  if (!thrift) return {};
  if (!settings.thrift) return thrift.mistake("this is only for a url that starts with thrift://");
  TRY(thrift.allow_only({"protocol", "framed"}));
  settings.thrift = {.is_compact = thrift["protocol"] && TRY(thrift["protocol"].choice({"binary", "compact"})) == 1,
                     .is_framed = TRY(thrift["framed"].flag())};
  return {};
}

Result<TableName> parse_table_name(std::string_view text) {
  // By what is forbidden, since letters beyond ASCII are allowed.
  static const std::regex shape(R"((?:([^\x00-/:-@[-^`{-\x7f]+):)?((?![.-])[^\x00-,/:-@[-^`{-\x7f]+))");
  std::cmatch parts;
  if (text.size() > 255 || !std::regex_match(text.begin(), text.end(), parts, shape) || parts[1] == "hbase") {
    return fail(Cure::fix_input,
                "expected TABLE or NAMESPACE:TABLE, of letters, digits and _ (in TABLE also . and -), "
                "outside HBase's own namespace");
  }
  return TableName{.space = parts[1].matched ? parts.str(1) : "default", .name = parts[2]};
}

/// As in HBase's shell, `\xNN` stands for a byte.
Result<std::string> unescape_bytes(std::string_view text) {
  std::string key;
  for (; !text.empty(); text.remove_prefix(text.starts_with("\\x") ? 4 : 1)) {
    auto byte = static_cast<std::uint8_t>(text[0]);
    if (text.starts_with("\\x") &&
        (text.size() < 4 || std::from_chars(&text[2], &text[3] + 1, byte, 16).ptr != &text[3] + 1)) {
      return fail(Cure::fix_input, R"(expected two hexadecimal digits after \x)");
    }
    key += static_cast<char>(byte);
  }
  return key;
}

Result<std::string> parse_split_key(std::string_view text) {
  std::string key = TRY(unescape_bytes(text));
  if (key.empty() || key.size() > 1_KB) return fail(Cure::fix_input, "expected a row key of 1 to 1,024 bytes");
  return key;
}

Result<> read_creation(const Setting& sink, HBaseSinkSettings& settings) {
  settings.may_create = TRY(sink["create"].flag());
  const Setting keys = sink["split_keys"];
  if (!keys) return {};
  if (!settings.may_create) return keys.mistake("this is only for a table that the job creates; set create = true");
  if (!keys.is_list_of_strings())
    return keys.mistake(R"(expected a list of row keys in quotes, such as ["4", "8", "c"])");
  for (const Setting& key : keys.elements()) settings.split_keys.push_back(TRY(key.parsed(parse_split_key)));
  std::ranges::sort(settings.split_keys);
  if (std::ranges::adjacent_find(settings.split_keys) != settings.split_keys.end())
    return keys.mistake("a key stands twice");
  return {};
}

Result<Template> parse_row_key(std::string_view text, TransformSettings& columns) {
  Template key = TRY(parse_template(text, columns));
  if (key.placeholders.empty()) {
    return fail(Cure::fix_input, R"(every record would go to one row; put a column in braces, as in "{{key}}")");
  }
  if (std::ranges::any_of(key.placeholders, [](const Placeholder& each) { return !each.column; })) {
    return fail(Cure::fix_input, "with _now, a record that is read again would make a second row; use _timestamp");
  }
  for (Placeholder& placeholder : key.placeholders) placeholder.prefix = TRY(unescape_bytes(placeholder.prefix));
  key.suffix = TRY(unescape_bytes(key.suffix));
  return key;
}

/// A tombstone has no value, and shares only its key, topic and partition with the records that it ends.
bool is_made_from_kafka_key(const Template& row_key, const TransformSettings& columns) {
  bool has_key = false;
  for (const Placeholder& placeholder : row_key.placeholders) {
    const std::string& source = columns.input[columns.sources[*placeholder.column]].name;
    if (source != "_key" && source != "_topic" && source != "_partition") return false;
    has_key = has_key || source == "_key";
  }
  return has_key;
}

Result<> read_deletes(const Setting& sink, const std::optional<Zone>& zone, TransformSettings& columns,
                      HBaseSinkSettings& settings) {
  const auto says = [&](std::string_view key, const std::vector<std::string>& names) -> Result<bool> {
    return sink[key] && TRY(sink[key].choice(names)) == 1;
  };
  settings.nulls_delete = TRY(says("nulls", {"skip", "delete"}));
  settings.tombstones_delete = TRY(says("tombstones", {"skip", "delete"}));
  settings.deletes_whole_rows = TRY(says("delete_scope", {"families", "row"}));
  if (settings.tombstones_delete && !is_made_from_kafka_key(settings.row_key, columns)) {
    return sink["tombstones"].mistake(
        R"(a tombstone has only its Kafka key, so "delete" needs a row_key such as "{_key}")");
  }
  if (const Setting condition = sink["delete_when"]) {
    const Scope scope{.look_up = [&](std::string_view name) -> Result<Expression> {
                        const int column = TRY(sink_column(columns, name));
                        return Expression{
                            .operation = Operation::column, .type = columns.output[column].type, .column = column};
                      },
                      .zone = zone};
    settings.delete_when = TRY(condition.parsed([&](std::string_view text) { return parse_condition(text, scope); }));
  }
  return {};
}

}  // namespace

Result<HBaseSinkSettings> read_hbase_sink(const Setting& sink, const SourceSettings& source,
                                          TransformSettings& columns) {
  TRY(sink.allow_only({"type", "url", "thrift", "table", "create", "split_keys", "row_key", "timezone", "family",
                       "columns", "encoding", "nulls", "tombstones", "delete_when", "delete_scope", "max_cell_size",
                       "max_rows_per_second"}));
  HBaseSinkSettings settings;
  TRY(sink["url"].parsed([&](std::string_view url) { return read_url(url, settings); }));
  TRY(read_thrift(sink["thrift"], settings));
  settings.table = TRY(sink["table"].parsed(parse_table_name));
  TRY(read_creation(sink, settings));

  settings.row_key = TRY(sink["row_key"].parsed([&](std::string_view text) { return parse_row_key(text, columns); }));
  settings.zone = sink["timezone"] ? TRY(sink["timezone"].parsed(Zone::named)) : source.zone;
  if (!settings.zone && needs_zone(settings.row_key, columns)) {
    return sink["timezone"].mistake(R"(a time in row_key needs one, such as "UTC" or "Asia/Shanghai")");
  }
  TRY(read_cell_sources(sink, columns, settings));
  TRY(read_deletes(sink, source.zone, columns, settings));

  settings.cell_bytes_max =
      settings.thrift && settings.thrift->is_framed ? framed_cell_bytes_max : usual_cell_bytes_max;
  if (sink["max_cell_size"]) settings.cell_bytes_max = TRY(sink["max_cell_size"].parsed(parse_size));
  return settings;
}

}  // namespace penstock
