#include "worker/batch/arrow.hpp"

#include <arrow/array/array_primitive.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/exec.h>
#include <arrow/datum.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>

#include <utility>

namespace penstock::worker {
namespace {

arrow::FieldVector fields_of(const Schema& schema) {
  arrow::FieldVector fields;
  for (const Field& field : schema) fields.push_back(arrow::field(field.name, to_arrow(field.type)));
  return fields;
}

}  // namespace

arrow::MemoryPool* memory_pool() { return arrow::system_memory_pool(); }

std::shared_ptr<arrow::DataType> to_arrow(const Type& type) {
  switch (type.kind) {
    case Kind::boolean:
      return arrow::boolean();
    case Kind::int8:
      return arrow::int8();
    case Kind::int16:
      return arrow::int16();
    case Kind::int32:
      return arrow::int32();
    case Kind::int64:
      return arrow::int64();
    case Kind::float32:
      return arrow::float32();
    case Kind::float64:
      return arrow::float64();
    case Kind::decimal:
      return arrow::decimal128(type.precision, type.scale);
    case Kind::string:
      return arrow::utf8();
    case Kind::binary:
      return arrow::binary();
    case Kind::date:
      return arrow::date32();
    case Kind::timestamp:
      return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
    case Kind::timestamp_ntz:
      return arrow::timestamp(arrow::TimeUnit::MICRO);
    case Kind::array:
      return arrow::list(fields_of(type.children)[0]);
    case Kind::map:
      return arrow::map(to_arrow(type.children[0].type), to_arrow(type.children[1].type));
    case Kind::structure:
      return arrow::struct_(fields_of(type.children));
  }
  std::unreachable();
}

std::shared_ptr<arrow::Schema> to_arrow(const Schema& schema) { return arrow::schema(fields_of(schema)); }

bool has_instants(const arrow::Array& array) {
  const auto* type = dynamic_cast<const arrow::TimestampType*>(array.type().get());
  return type != nullptr && !type->timezone().empty();
}

Result<std::shared_ptr<arrow::RecordBatch>> take_rows(const std::shared_ptr<arrow::RecordBatch>& rows,
                                                      std::span<const std::int32_t> indices) {
  const arrow::Int32Array array(std::ssize(indices), arrow::Buffer::Wrap(indices.data(), std::ssize(indices)));
  const auto options = arrow::compute::TakeOptions::NoBoundsCheck();
  arrow::compute::ExecContext context(memory_pool());
  return TRY(checked(arrow::compute::Take(arrow::Datum(rows), arrow::Datum(array), options, &context))).record_batch();
}

}  // namespace penstock::worker
