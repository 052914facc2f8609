// Which types meet in an expression, by the rules of Spark in ANSI mode. What we cannot do as Spark does is refused.
#pragma once

#include <span>

#include "common/expression/expression.hpp"

namespace penstock {

/// Types the digits as Spark does: `1` is an INT, `1.5` a DECIMAL, and `1e3` a DOUBLE.
Result<Expression> number_literal(std::string_view digits);
/// Reads a string literal as a value of another type.
Result<Expression> literal_of(const Type& type, const std::string& text, std::optional<Zone> zone);

/// Gives all operands one type, in which they can be compared.
Result<> unify(std::span<Expression> operands, const std::optional<Zone>& zone);
Result<Expression> as_boolean(Expression operand);

}  // namespace penstock
