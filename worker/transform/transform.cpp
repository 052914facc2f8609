#include "worker/transform/transform.hpp"

#include <arrow/record_batch.h>

#include "worker/batch/arrow.hpp"

namespace penstock::worker {

Transform::Transform(const TransformSettings& settings)
    : schema_(to_arrow(settings.output)), sources_(settings.sources) {}

Batch Transform::apply(const Batch& input) const {
  arrow::ArrayDataVector columns;
  for (const int source : sources_) columns.push_back(input.rows->column_data(source));
  return {.rows = arrow::RecordBatch::Make(schema_, input.rows->num_rows(), std::move(columns)),
          .origins = input.origins,
          .records = input.records};
}

}  // namespace penstock::worker
