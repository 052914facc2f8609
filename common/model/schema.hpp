// Columns and their types, as Spark SQL names them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/error.hpp"

namespace penstock {

/// Of a schema, and of a record.
constexpr int nesting_max = 64;

enum class Kind : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  float32,
  float64,
  decimal,
  string,
  binary,
  date,
  timestamp,
  timestamp_ntz,
  array,
  map,
  structure,
};

struct Field;
using Schema = std::vector<Field>;

struct Type {
  Kind kind = Kind::string;
  /// A decimal's digits, or the most characters of a VARCHAR or CHAR. Zero for any other type.
  int precision = 0;
  int scale = 0;
  /// An array's `element`, a map's `key` and `value`, or a struct's fields.
  Schema children;

  bool is_nested() const { return kind >= Kind::array; }
  bool is_time() const { return kind == Kind::date || kind == Kind::timestamp || kind == Kind::timestamp_ntz; }
  bool operator==(const Type&) const;
};

struct Field {
  std::string name;
  Type type;
  bool nullable = true;

  bool operator==(const Field&) const = default;
};

inline bool Type::operator==(const Type&) const = default;

/// Reads Spark DDL: `id BIGINT NOT NULL, tags ARRAY<STRING>`.
Result<Schema> parse_schema(std::string_view ddl);

std::string to_string(const Type& type);
std::string to_string(const Schema& schema);

/// Names in a schema differ by more than case, so this ignores case.
std::optional<int> find_field(const Schema& schema, std::string_view name);
std::vector<std::string> field_names(const Schema& schema);
/// At any depth.
bool holds(const Schema& schema, Kind kind);

}  // namespace penstock
