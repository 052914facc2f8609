#include "common/hive/spark_schema.hpp"

#include <simdjson.h>

#include "common/base/json_text.hpp"
#include "common/base/text.hpp"

namespace penstock::hive {
namespace {

const std::string schema_key = "spark.sql.sources.schema";
/// What older metastores hold in one property.
constexpr std::size_t part_bytes = 4000;

std::string part_key(int part) { return std::format("{}.part.{}", schema_key, part); }
std::string to_json(const Type& type);

std::string field_json(const std::string& name, const Type& type) {
  return json::Object()
      .add("name", name)
      .add_json("type", to_json(type))
      .add_json("nullable", "true")
      .add_json("metadata", "{}")
      .text();
}

std::string struct_json(std::span<const std::string> fields) {
  return json::Object().add("type", "struct").add_json("fields", json::array(fields)).text();
}

std::string to_json(const Type& type) {
  const auto child = [&](int index) { return to_json(type.children[index].type); };
  switch (type.kind) {
    case Kind::array:
      return json::Object()
          .add("type", "array")
          .add_json("elementType", child(0))
          .add_json("containsNull", "true")
          .text();
    case Kind::map:
      return json::Object()
          .add("type", "map")
          .add_json("keyType", child(0))
          .add_json("valueType", child(1))
          .add_json("valueContainsNull", "true")
          .text();
    case Kind::structure: {
      std::vector<std::string> fields;
      for (const Field& field : type.children) fields.push_back(field_json(field.name, field.type));
      return struct_json(fields);
    }
    default: {
      // Spark keeps the length of a VARCHAR elsewhere.
      static const std::map<Kind, std::string> own_names{{Kind::int8, "byte"},
                                                         {Kind::int16, "short"},
                                                         {Kind::int32, "integer"},
                                                         {Kind::int64, "long"},
                                                         {Kind::string, "string"}};
      return json::string(own_names.contains(type.kind) ? own_names.at(type.kind) : lower_case(to_string(type)));
    }
  }
}

void set_schema(Properties& properties, std::span<const std::string> fields) {
  const std::string schema = struct_json(fields);
  int parts = 0;
  for (std::string_view rest = schema; !rest.empty(); ++parts) {
    std::size_t size = std::min(part_bytes, rest.size());
    while (!is_utf8(rest.substr(0, size))) --size;
    properties[part_key(parts)] = rest.substr(0, size);
    rest.remove_prefix(size);
  }
  properties[schema_key + ".numParts"] = std::to_string(parts);
}

}  // namespace

void describe_to_spark(Table& table) {
  if (table.spark_provider.empty()) return;
  std::vector<std::string> fields;
  for (const Column& column : table.columns) fields.push_back(field_json(column.name, column.exact_type));
  for (int i = 0; const Column& key : table.partition_keys) {
    fields.push_back(field_json(key.name, key.exact_type));
    table.properties[std::format("{}.partCol.{}", schema_key, i)] = key.name;
    table.properties[schema_key + ".numPartCols"] = std::to_string(++i);
  }
  set_schema(table.properties, fields);
  table.properties["spark.sql.sources.provider"] = table.spark_provider;
  table.properties["spark.sql.partitionProvider"] = "catalog";
  table.serde_properties["path"] = table.location;
}

Result<> add_to_spark_schema(Properties& properties, std::span<const Column> columns, std::size_t key_count) {
  std::string schema;
  if (const auto whole = properties.extract(schema_key)) schema = whole.mapped();
  for (int part = 0; const auto piece = properties.extract(part_key(part)); ++part) schema += piece.mapped();
  if (schema.empty()) return {};

  simdjson::dom::parser parser;
  simdjson::dom::array known;
  if (parser.parse(schema)["fields"].get(known) != simdjson::SUCCESS || known.size() < key_count)
    return fail(Cure::fix_input, "the table's property {} is not Spark's list of columns; add the new columns by hand",
                schema_key);
  std::vector<std::string> fields;
  for (const simdjson::dom::element field : known) fields.push_back(simdjson::minify(field));
  for (const Column& column : columns)
    fields.insert(fields.end() - static_cast<std::ptrdiff_t>(key_count), field_json(column.name, column.exact_type));
  set_schema(properties, fields);
  return {};
}

}  // namespace penstock::hive
