#include "worker/expression/evaluator.hpp"

#include <arrow/array/util.h>
#include <arrow/compute/cast.h>
#include <arrow/compute/exec.h>
#include <arrow/compute/initialize.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include <utility>

#include "common/base/text.hpp"
#include "worker/batch/arrow.hpp"

namespace penstock::worker {
namespace {

using arrow::Datum;
using Values = std::vector<Datum>;
using Step = std::function<Result<Datum>(const arrow::RecordBatch&)>;

Result<Datum> kernel(const std::string& name, const Values& arguments,
                     const arrow::compute::FunctionOptions* options = nullptr) {
  arrow::compute::ExecContext context(memory_pool());
  return checked(arrow::compute::CallFunction(name, arguments, options, &context));
}

/// Passes an argument's fault on.
Result<Datum> both(const std::string& name, const Result<Datum>& left, const Result<Datum>& right) {
  if (!left || !right) return left ? right : left;
  return kernel(name, {*left, *right});
}

Result<Datum> fold(const std::string& name, const Values& arguments) {
  Result<Datum> result = arguments[0];
  for (const Datum& argument : std::span(arguments).subspan(1)) result = both(name, result, argument);
  return result;
}

bool is_float(const Datum& value) { return arrow::is_floating(value.type()->id()); }
Result<Datum> is_nan(const Datum& value) { return kernel("is_nan", {value}); }
Result<Datum> is_null(const Datum& value) { return kernel("is_null", {value}); }

// To Spark, NaN equals itself and is greater than any other number.
Result<Datum> equal(const Datum& left, const Datum& right) {
  const Result<Datum> plain = both("equal", left, right);
  return is_float(left) ? both("or", plain, both("and", is_nan(left), is_nan(right))) : plain;
}

Result<Datum> less(const Datum& left, const Datum& right) {
  // Arrow does not order booleans.
  if (left.type()->id() == arrow::Type::BOOL) return both("and_not", right, left);
  const Result<Datum> plain = both("less", left, right);
  return is_float(left) ? both("or", plain, both("and_not", is_nan(right), is_nan(left))) : plain;
}

Result<Datum> is_in(const Values& arguments) {
  Result<Datum> found = Datum(false);
  for (const Datum& each : std::span(arguments).subspan(1)) found = both("or_kleene", found, equal(arguments[0], each));
  return found;
}

Result<Datum> cast(const Datum& value, const std::shared_ptr<arrow::DataType>& type) {
  const auto options = arrow::compute::CastOptions::Unsafe(type);
  return kernel("cast", {value}, &options);
}

Result<Datum> widen(const Datum& value, const std::shared_ptr<arrow::DataType>& type) {
  // Arrow's own way there multiplies, and so may miss the nearest double.
  const bool goes_by_text = arrow::is_decimal(value.type()->id()) && arrow::is_floating(type->id());
  return cast(goes_by_text ? TRY(cast(value, arrow::utf8())) : value, type);
}

Result<Datum> apply(Operation operation, const Values& arguments, const std::shared_ptr<arrow::DataType>& type) {
  switch (operation) {
    case Operation::widen:
      return widen(arguments[0], type);
    case Operation::equal:
      return equal(arguments[0], arguments[1]);
    case Operation::null_safe_equal:
      return both("coalesce", equal(arguments[0], arguments[1]),
                  both("and", is_null(arguments[0]), is_null(arguments[1])));
    case Operation::less:
      return less(arguments[0], arguments[1]);
    case Operation::greater:
      return less(arguments[1], arguments[0]);
    case Operation::is_in:
      return is_in(arguments);
    case Operation::is_null:
      return is_null(arguments[0]);
    case Operation::negation:
      return kernel("invert", arguments);
    case Operation::conjunction:
      return fold("and_kleene", arguments);
    case Operation::disjunction:
      return fold("or_kleene", arguments);
    case Operation::column:
    case Operation::literal:
      break;
  }
  std::unreachable();
}

/// Of a literal, and of one that is widened: Arrow refuses to cast an integer to a DECIMAL with few digits.
Result<Datum> constant(const std::optional<std::string>& text, const Type& type) {
  const auto arrow_type = to_arrow(type);
  if (!text) return arrow::MakeNullScalar(arrow_type);
  if (type.is_time()) return checked(arrow::MakeScalar(arrow_type, *parse_number<std::int64_t>(*text)));
  if (type.kind != Kind::decimal) return checked(arrow::Scalar::Parse(arrow_type, *text));
  return cast(Datum(*text), arrow_type);
}

Step step_of(const Expression& expression) {
  if (expression.operation == Operation::column) {
    return [column = expression.column](const arrow::RecordBatch& rows) { return Datum(rows.column_data(column)); };
  }
  const Expression& source = expression.operation == Operation::widen ? expression.arguments[0] : expression;
  if (source.operation == Operation::literal) {
    return [value = constant(source.value, expression.type)](const arrow::RecordBatch&) { return value; };
  }
  std::vector<Step> steps;
  for (const Expression& argument : expression.arguments) steps.push_back(step_of(argument));
  return [steps = std::move(steps), operation = expression.operation,
          type = to_arrow(expression.type)](const arrow::RecordBatch& rows) -> Result<Datum> {
    Values arguments;
    for (const Step& step : steps) arguments.push_back(TRY(step(rows)));
    return apply(operation, arguments, type);
  };
}

}  // namespace

Evaluator compile(const Expression& expression) {
  static const bool has_kernels = arrow::compute::Initialize().ok();
  INVARIANT(has_kernels);
  return [step = step_of(expression)](const arrow::RecordBatch& rows) -> Result<std::shared_ptr<arrow::Array>> {
    const Datum result = TRY(step(rows));
    if (result.is_array()) return result.make_array();
    return checked(arrow::MakeArrayFromScalar(*result.scalar(), rows.num_rows(), memory_pool()));
  };
}

}  // namespace penstock::worker
