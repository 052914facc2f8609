// Evaluates an expression over whole batches, on Arrow's kernels, with Spark's results.
#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>

#include "common/expression/expression.hpp"

namespace penstock::worker {

/// Gives one value for each row.
using Evaluator = std::function<Result<std::shared_ptr<arrow::Array>>(const arrow::RecordBatch&)>;

Evaluator compile(const Expression& expression);

}  // namespace penstock::worker
