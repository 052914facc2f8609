// Spark SQL's scalar expressions, as trees whose types are checked. worker/expression evaluates them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/iso_time.hpp"
#include "common/model/schema.hpp"

namespace penstock {

enum class Operation : std::uint8_t {
  column,
  literal,
  /// To a type that holds every value of the argument's, or to DOUBLE.
  widen,
  equal,
  null_safe_equal,
  less,
  greater,
  /// Whether the first argument equals any other.
  is_in,
  is_null,
  negation,
  /// These two take any number of arguments.
  conjunction,
  disjunction,
};

struct Expression {
  Operation operation = Operation::literal;
  Type type;
  /// Those of a comparison have one type.
  std::vector<Expression> arguments;
  int column = 0;
  /// Of a literal. Empty for NULL. A DATE is in days and a time in microseconds, since 1970.
  std::optional<std::string> value;
};

/// What the names and times in an expression mean.
struct Scope {
  /// Gives the expression for a column.
  std::function<Result<Expression>(std::string_view name)> look_up;
  std::optional<Zone> zone;
};

/// Reads an expression of the type BOOLEAN.
Result<Expression> parse_condition(std::string_view text, const Scope& scope);

}  // namespace penstock
