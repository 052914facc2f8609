#include "worker/sink/hbase/java_bytes.hpp"

#include <arrow/array.h>

#include <chrono>

#include "common/base/big_endian.hpp"

namespace penstock::worker {
namespace {

using namespace std::chrono;

void append_integer(Bytes& out, std::integral auto value) {
  out.resize(put_big_endian(out.room_for(sizeof value), value) - out.data());
}

/// For a column whose values have the width of `T`.
template <class T>
Printer printer_of(const std::shared_ptr<arrow::Array>& array, auto convert) {
  return [array, convert](std::int64_t row, Bytes& out) {
    append_integer(out, convert(array->data()->GetValues<T>(1)[row]));
  };
}

/// The scale, then the unscaled value in as few bytes as keep its sign.
Printer decimal_printer(const std::shared_ptr<arrow::Decimal128Array>& array) {
  return [array](std::int64_t row, Bytes& out) {
    append_integer(out, static_cast<const arrow::DecimalType&>(*array->type()).scale());
    const std::span bytes(reinterpret_cast<const std::int8_t*>(array->GetValue(row)), array->byte_width());
    std::size_t size = bytes.size();
    while (size > 1 && bytes[size - 1] == (bytes[size - 2] < 0 ? -1 : 0)) --size;
    while (size > 0) out.push_back(bytes[--size]);
  };
}

}  // namespace

Printer java_printer(const std::shared_ptr<arrow::Array>& array) {
  using arrow::Type;
  switch (array->type_id()) {
    case Type::BOOL:
      return [truths = std::static_pointer_cast<arrow::BooleanArray>(array)](std::int64_t row, Bytes& out) {
        out.push_back(truths->Value(row) ? '\xff' : '\0');
      };
    case Type::INT8:
      return printer_of<std::int8_t>(array, std::identity());
    case Type::INT16:
      return printer_of<std::int16_t>(array, std::identity());
    case Type::INT32:
      return printer_of<std::int32_t>(array, std::identity());
    case Type::INT64:
      return printer_of<std::int64_t>(array, std::identity());
    case Type::FLOAT:
      return printer_of<float>(array, [](float value) { return std::bit_cast<std::int32_t>(value); });
    case Type::DOUBLE:
      return printer_of<double>(array, [](double value) { return std::bit_cast<std::int64_t>(value); });
    case Type::DATE32:
      return printer_of<std::int32_t>(array, [](std::int32_t count) { return milliseconds(days{count}).count(); });
    case Type::TIMESTAMP:
      return printer_of<std::int64_t>(
          array, [](std::int64_t count) { return floor<milliseconds>(microseconds{count}).count(); });
    case Type::DECIMAL128:
      return decimal_printer(std::static_pointer_cast<arrow::Decimal128Array>(array));
    default:
      return plain_printer(array);
  }
}

}  // namespace penstock::worker
