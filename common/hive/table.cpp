#include "common/hive/table.hpp"

#include <algorithm>

#include "common/base/text.hpp"
#include "common/hdfs/name_nodes.hpp"
#include "common/model/sql_scanner.hpp"

namespace penstock::hive {
namespace {

/// No line holds it, so it switches off what Hive would do with a backslash or with `\N`.
constexpr std::string_view never_written = "\r";

Result<std::string> type_name(const Type& type) {
  std::vector<std::string> children;
  for (const Field& child : type.children) {
    if (!std::ranges::all_of(child.name, is_word_letter))
      return fail(Cure::fix_input, "Hive cannot name the struct field '{}'; declare its struct as STRING or MAP",
                  child.name);
    const std::string child_type = TRY(type_name(child.type));
    children.push_back(type.kind == Kind::structure ? child.name + ':' + child_type : child_type);
  }
  switch (type.kind) {
    case Kind::array:
      return std::format("array<{}>", children[0]);
    case Kind::map:
      return std::format("map<{}>", join(children, ","));
    case Kind::structure:
      return std::format("struct<{}>", join(children, ","));
    case Kind::string:
      return "string";
    case Kind::timestamp_ntz:
      return "timestamp";
    default:
      return lower_case(to_string(type));
  }
}

Result<Column> column_of(const Field& field) {
  if (field.name.find_first_of(",:;") != std::string::npos)
    return fail(Cure::fix_input, "Hive cannot name the column '{}'; rename it with AS in transform.select", field.name);
  std::string type = TRY(type_name(field.type));
  return Column{.name = lower_case(field.name), .type = std::move(type), .exact_type = field.type};
}

Result<Column> key_of(const PartitionKey& key, const TransformSettings& columns) {
  const std::optional<int> column = whole_column(key.value);
  const Type type = column ? columns.output[*column].type : Type{};
  return column_of({.name = key.name, .type = type.kind == Kind::binary ? Type{} : type});
}

Result<std::string> url_of(const Location& location) {
  if (const auto* local = std::get_if<LocalLocation>(&location)) return "file:" + local->path.native();
  // Hadoop knows S3 as s3a.
  if (const auto* s3 = std::get_if<S3Location>(&location)) return std::format("s3a://{}/{}", s3->bucket, s3->prefix);
  return TRY(hdfs::qualified(std::get<HdfsLocation>(location))).url();
}

void set_storage(const FileSinkSettings& sink, Table& table) {
  const std::string io = "org.apache.hadoop.hive.ql.io.";
  const std::string separator(1, sink.separator);
  table.input_format = "org.apache.hadoop.mapred.TextInputFormat";
  table.output_format = io + "HiveIgnoreKeyTextOutputFormat";
  table.serde = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
  switch (sink.format) {
    case FileFormat::parquet:
      table.input_format = io + "parquet.MapredParquetInputFormat";
      table.output_format = io + "parquet.MapredParquetOutputFormat";
      table.serde = io + "parquet.serde.ParquetHiveSerDe";
      // Spark takes Hive's timestamp for an instant.
      if (holds(sink.stored, Kind::timestamp_ntz)) table.spark_provider = "parquet";
      break;
    case FileFormat::orc:
      table.input_format = io + "orc.OrcInputFormat";
      table.output_format = io + "orc.OrcOutputFormat";
      table.serde = io + "orc.OrcSerde";
      break;
    case FileFormat::jsonl:
      table.serde = "org.apache.hive.hcatalog.data.JsonSerDe";
      table.spark_provider = "json";
      table.serde_properties["timestamp.formats"] =
          "yyyy-MM-dd'T'HH:mm:ss.SSS'Z',yyyy-MM-dd'T'HH:mm:ss.SSSSSS'Z',yyyy-MM-dd'T'HH:mm:ss.SSS,yyyy-MM-dd'T'HH:mm:"
          "ss.SSSSSS";
      break;
    case FileFormat::csv:
      table.serde = "org.apache.hadoop.hive.serde2.OpenCSVSerde";
      table.serde_properties = {{"separatorChar", separator}, {"escapeChar", std::string(never_written)}};
      // It reads nothing else.
      for (Column& column : table.columns) column.type = "string";
      break;
    case FileFormat::hive:
      if (sink.separator != '\x01') table.serde_properties = {{"field.delim", separator}};
      break;
    case FileFormat::text:
      table.serde_properties = {{"serialization.last.column.takes.rest", "true"},
                                {"serialization.null.format", std::string(never_written)}};
      // It would take bytes for base64.
      table.columns[0].type = "string";
  }
}

std::string quoted_name(std::string_view name) {
  std::string quoted = "`";
  for (const char letter : name) quoted.append(letter == '`' ? 2 : 1, letter);
  return quoted + '`';
}

/// A struct's field may have the name of a keyword.
std::string with_quoted_fields(std::string type) {
  for (std::size_t colon = type.rfind(':'); colon != std::string::npos; colon = type.rfind(':', colon)) {
    type.insert(colon, "`");
    colon = type.find_last_of("<,", colon) + 1;
    type.insert(colon, "`");
  }
  return type;
}

std::string column_list(const std::vector<Column>& columns) {
  std::vector<std::string> lines;
  for (const Column& column : columns)
    lines.push_back(quoted_name(column.name) + ' ' + with_quoted_fields(column.type));
  return std::format("(\n  {}\n)", join(lines, ",\n  "));
}

}  // namespace

Result<Table> table_of(const Job& job) {
  const auto& sink = std::get<FileSinkSettings>(job.sink);
  Table table{.database = "default", .name = lower_case(job.name)};
  table.location = TRY(url_of(sink.location));
  std::ranges::replace_if(table.name, std::not_fn(is_word_letter), '_');
  if (sink.metastore) std::tie(table.database, table.name) = std::tie(sink.metastore->database, sink.metastore->table);
  for (const Field& field : sink.stored) table.columns.push_back(TRY(column_of(field)));
  for (const PartitionKey& key : sink.layout) table.partition_keys.push_back(TRY(key_of(key, job.transform)));
  set_storage(sink, table);
  // With only the kind, the table would be a managed one. Sizes that are noted now would mislead planners.
  table.properties = {{"EXTERNAL", "TRUE"}, {"DO_NOT_UPDATE_STATS", "true"}};
  return table;
}

// Hive's command line ends a statement at a semicolon, and expands `${…}`, even in quotes.
std::string literal(std::string_view text) {
  std::string quoted = "'";
  for (const unsigned char byte : text) {
    if (byte < ' ' || byte == ';' || byte == '$') {
      quoted += std::format("\\{:03o}", byte);
    } else {
      if (byte == '\'' || byte == '\\') quoted += '\\';
      quoted += static_cast<char>(byte);
    }
  }
  return quoted + '\'';
}

std::string to_ddl(const Table& table) {
  std::string ddl = std::format("CREATE EXTERNAL TABLE {}.{} {}\n", quoted_name(table.database),
                                quoted_name(table.name), column_list(table.columns));
  if (!table.partition_keys.empty()) ddl += std::format("PARTITIONED BY {}\n", column_list(table.partition_keys));
  ddl += std::format("ROW FORMAT SERDE {}\n", literal(table.serde));
  std::vector<std::string> properties;
  for (const auto& [name, value] : table.serde_properties) properties.push_back(literal(name) + " = " + literal(value));
  if (!properties.empty()) ddl += std::format("WITH SERDEPROPERTIES ({})\n", join(properties, ", "));
  return ddl + std::format("STORED AS INPUTFORMAT {}\nOUTPUTFORMAT {}\nLOCATION {};", literal(table.input_format),
                           literal(table.output_format), literal(table.location));
}

}  // namespace penstock::hive
