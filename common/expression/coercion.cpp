#include "common/expression/coercion.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "common/base/text.hpp"

namespace penstock {
namespace {

constexpr int decimal_digits_max = 38;

bool is_integer(const Type& type) { return type.kind >= Kind::int8 && type.kind <= Kind::int64; }
bool is_float(const Type& type) { return type.kind == Kind::float32 || type.kind == Kind::float64; }
bool is_number(const Type& type) { return is_integer(type) || is_float(type) || type.kind == Kind::decimal; }
bool is_bytes(const Type& type) { return type.kind == Kind::string || type.kind == Kind::binary; }

bool is_null(const Expression& operand) { return operand.operation == Operation::literal && !operand.value; }
bool is_quoted(const Expression& operand) {
  return operand.operation == Operation::literal && operand.type.kind == Kind::string;
}

int whole_digits(const Type& type) {
  if (type.kind == Kind::decimal) return type.precision - type.scale;
  return std::array{3, 5, 10, 19}.at(std::to_underlying(type.kind) - std::to_underlying(Kind::int8));
}

Result<Type> wider(const Type& left, const Type& right) {
  if (left.is_nested() || right.is_nested()) {
    return fail(Cure::fix_input, "cannot compare {}", excerpt(to_string(left.is_nested() ? left : right)));
  }
  if (left == right) return left;
  if ((is_bytes(left) && is_bytes(right)) || (is_integer(left) && is_integer(right))) {
    return Type{.kind = std::max(left.kind, right.kind)};
  }
  if (!is_number(left) || !is_number(right)) {
    return fail(Cure::fix_input, "cannot compare {} with {}{}", to_string(left), to_string(right),
                left.kind == Kind::string ? " (text needs 'quotes')" : "");
  }
  if (is_float(left) || is_float(right)) return Type{.kind = Kind::float64};
  const int scale = std::max(left.scale, right.scale);
  const int precision = scale + std::max(whole_digits(left), whole_digits(right));
  if (precision > decimal_digits_max) {
    return fail(Cure::fix_input, "no DECIMAL holds both {} and {}", to_string(left), to_string(right));
  }
  return Type{.kind = Kind::decimal, .precision = precision, .scale = scale};
}

Result<Expression> converted(Expression operand, const Type& type, const std::optional<Zone>& zone) {
  if (is_null(operand)) return Expression{.type = type};
  if (is_quoted(operand)) return literal_of(type, *operand.value, zone);
  if (operand.type == type) return operand;
  Expression widened{.operation = Operation::widen, .type = type};
  widened.arguments.push_back(std::move(operand));
  return widened;
}

/// A small integer that meets a DECIMAL needs only its own digits.
Type narrowest_type(const Expression& operand, bool meets_decimal) {
  if (!meets_decimal || operand.operation != Operation::literal || !is_integer(operand.type)) return operand.type;
  return {.kind = Kind::decimal,
          .precision = static_cast<int>(operand.value->size()) - (operand.value->starts_with('-') ? 1 : 0)};
}

Result<std::int64_t> time_of(const Type& type, const std::string& text, std::optional<Zone>& zone) {
  const std::optional<IsoTime> time = parse_iso_time(trim(text));
  if (!time) return fail(Cure::fix_input, "expected a time such as '2026-01-31 08:00:00', not '{}'", excerpt(text));
  if (type.kind == Kind::date) return std::chrono::floor<std::chrono::days>(time->local).time_since_epoch().count();
  if (type.kind == Kind::timestamp_ntz) return time->local.time_since_epoch().count();
  if (const std::optional<Instant> instant = to_instant(*time, zone)) return instant->time_since_epoch().count();
  return fail(Cure::fix_input, "the time '{}' has no zone: add Z or an offset, or set timezone in [source]", text);
}

}  // namespace

Result<Expression> number_literal(std::string_view digits) {
  if (const auto whole = parse_number<std::int64_t>(digits)) {
    return Expression{.type = {.kind = std::in_range<std::int32_t>(*whole) ? Kind::int32 : Kind::int64},
                      .value = std::to_string(*whole)};
  }
  if (!parse_number<double>(digits))
    return fail(Cure::fix_input, "'{}' is no number, or is out of range; write one as 7, 1.5 or 1e3", excerpt(digits));
  if (lower_case(digits).contains('e'))
    return Expression{.type = {.kind = Kind::float64}, .value = std::string(digits)};
  const std::size_t point = std::min(digits.size(), digits.find('.'));
  const auto scale = static_cast<int>(digits.size() - std::min(digits.size(), point + 1));
  const auto whole = static_cast<int>(point - std::min(point, digits.find_first_not_of("-0")));
  if (whole + scale > decimal_digits_max) return fail(Cure::fix_input, "'{}' has more than 38 digits", excerpt(digits));
  return Expression{.type = {.kind = Kind::decimal, .precision = std::max(1, whole + scale), .scale = scale},
                    .value = std::string(digits)};
}

Result<Expression> literal_of(const Type& type, const std::string& text, std::optional<Zone> zone) {
  if (is_bytes(type)) return Expression{.type = type, .value = text};
  if (type.is_time()) return Expression{.type = type, .value = std::to_string(TRY(time_of(type, text, zone)))};
  return fail(Cure::fix_input, "cannot compare {} with the text '{}' (leave out the quotes)", to_string(type),
              excerpt(text));
}

Result<> unify(std::span<Expression> operands, const std::optional<Zone>& zone) {
  const bool has_decimal =
      std::ranges::contains(operands, Kind::decimal, [](const auto& each) { return each.type.kind; });
  std::optional<Type> common;
  for (const Expression& operand : operands) {
    if (is_null(operand) || is_quoted(operand)) continue;
    const Type type = narrowest_type(operand, has_decimal);
    common = TRY(wider(common.value_or(type), type));
  }
  for (Expression& operand : operands) operand = TRY(converted(std::move(operand), common.value_or(Type{}), zone));
  return {};
}

Result<Expression> as_boolean(Expression operand) {
  if (is_null(operand)) operand.type = {.kind = Kind::boolean};
  if (operand.type.kind == Kind::boolean) return operand;
  return fail(Cure::fix_input, "expected a condition, not {}", excerpt(to_string(operand.type)));
}

}  // namespace penstock
