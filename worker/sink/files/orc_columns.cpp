#include "worker/sink/files/orc_columns.hpp"

#include <arrow/array.h>
#include <arrow/util/decimal.h>

#include <algorithm>

#include "worker/batch/arrow.hpp"

namespace penstock::worker {
namespace {

using namespace std::chrono;

constexpr local_days first_gregorian_day{1582y / 10 / 15};
constexpr local_days first_skipped_day{1582y / 10 / 5};

/// The moment that has this date and time in Java's old calendar.
microseconds as_java_counts(LocalTime time) {
  if (time >= first_gregorian_day) [[likely]]
    return time.time_since_epoch();
  const year_month_day date(floor<days>(time));
  const int centuries = (static_cast<int>(date.year()) + 400 - (date.month() <= February ? 1 : 0)) / 100;
  return time.time_since_epoch() + days(centuries - (centuries / 4) - 5);
}

template <class Value, class Vector>
void copy_numbers(const arrow::Array& array, orc::ColumnVectorBatch& vector) {
  std::copy_n(array.data()->GetValues<Value>(1), array.length(), dynamic_cast<Vector&>(vector).data.data());
}

void fill_strings(const arrow::BinaryArray& array, orc::StringVectorBatch& vector) {
  for (std::int64_t row = 0; row < array.length(); ++row) {
    const std::string_view text = array.GetView(row);
    vector.data[row] = const_cast<char*>(text.data());
    vector.length[row] = std::ssize(text);
  }
}

void fill_decimals(const arrow::Decimal128Array& array, orc::ColumnVectorBatch& vector) {
  auto* narrow = dynamic_cast<orc::Decimal64VectorBatch*>(&vector);
  auto* wide = dynamic_cast<orc::Decimal128VectorBatch*>(&vector);
  for (std::int64_t row = 0; row < array.length(); ++row) {
    const arrow::Decimal128 value(array.GetValue(row));
    if (narrow != nullptr) narrow->values[row] = static_cast<std::int64_t>(value.low_bits());
    if (wide != nullptr) wide->values[row] = orc::Int128(value.high_bits(), value.low_bits());
  }
}

/// Returns the part of `children` that the lists hold.
std::shared_ptr<arrow::Array> fill_offsets(const arrow::ListArray& array, const arrow::Array& children,
                                           orc::DataBuffer<std::int64_t>& offsets) {
  for (std::int64_t row = 0; row <= array.length(); ++row)
    offsets[row] = array.value_offset(row) - array.value_offset(0);
  return children.Slice(array.value_offset(0), offsets[array.length()]);
}

}  // namespace

std::unique_ptr<orc::Type> to_orc(const Type& type) {
  constexpr std::array kinds{orc::BOOLEAN, orc::BYTE,      orc::SHORT,    orc::INT,    orc::LONG,
                             orc::FLOAT,   orc::DOUBLE,    orc::DECIMAL,  orc::STRING, orc::BINARY,
                             orc::DATE,    orc::TIMESTAMP, orc::TIMESTAMP};
  switch (type.kind) {
    case Kind::decimal:
      return orc::createDecimalType(type.precision, type.scale);
    case Kind::array:
      return orc::createListType(to_orc(type.children[0].type));
    case Kind::map:
      return orc::createMapType(to_orc(type.children[0].type), to_orc(type.children[1].type));
    case Kind::structure: {
      std::unique_ptr<orc::Type> structure = orc::createStructType();
      for (const Field& field : type.children) structure->addStructField(field.name, to_orc(field.type));
      return structure;
    }
    default:
      return orc::createPrimitiveType(kinds.at(std::to_underlying(type.kind)));
  }
}

LocalTime OrcColumns::local_time(const arrow::Array& array, bool is_instant, std::int64_t row) {
  if (array.type_id() == arrow::Type::DATE32) return local_days(days(array.data()->GetValues<std::int32_t>(1)[row]));
  const microseconds value(array.data()->GetValues<std::int64_t>(1)[row]);
  return is_instant ? zone_->to_local(Instant(value)) : LocalTime(value);
}

void OrcColumns::check(const arrow::Array& array, const Encoding::OnUnfit& on_unfit) {
  if (const auto* structure = dynamic_cast<const arrow::StructArray*>(&array)) {
    for (const auto& member : structure->fields()) check(*member, on_unfit);
  } else if (const auto* list = dynamic_cast<const arrow::ListArray*>(&array)) {
    const std::span offsets(list->raw_value_offsets(), list->length() + 1);
    check(*list->values(), [&](std::int64_t element, std::string_view reason) {
      on_unfit(std::ranges::upper_bound(offsets, element) - offsets.begin() - 1, reason);
    });
  } else if (array.type_id() == arrow::Type::DATE32 || array.type_id() == arrow::Type::TIMESTAMP) {
    const bool is_instant = has_instants(array);
    for (std::int64_t row = 0; row < array.length(); ++row) {
      const LocalTime time = local_time(array, is_instant, row);
      if (time >= LocalTime() || array.IsNull(row)) [[likely]]
        continue;
      if (time >= LocalTime(-999ms)) on_unfit(row, "ORC cannot hold a time within the last second of 1969");
      if (time >= first_skipped_day && time < first_gregorian_day)
        on_unfit(row, "ORC's calendar lacks the days from 5 to 14 October 1582");
    }
  }
}

void OrcColumns::fill_times(const arrow::Array& array, orc::ColumnVectorBatch& vector) {
  auto* dates = dynamic_cast<orc::LongVectorBatch*>(&vector);
  auto* times = dynamic_cast<orc::TimestampVectorBatch*>(&vector);
  const bool is_instant = has_instants(array);
  for (std::int64_t row = 0; row < array.length(); ++row) {
    const microseconds time = as_java_counts(local_time(array, is_instant, row));
    if (dates != nullptr) {
      dates->data[row] = floor<days>(time).count();
    } else {
      times->data[row] = floor<seconds>(time).count();
      times->nanoseconds[row] = nanoseconds(time - floor<seconds>(time)).count();
    }
  }
}

void OrcColumns::fill(const arrow::Array& array, orc::ColumnVectorBatch& vector) {
  vector.resize(array.length());
  vector.numElements = array.length();
  vector.hasNulls = array.null_count() > 0;
  // The writer reads these even where there are no nulls.
  std::fill_n(vector.notNull.data(), array.length(), 1);
  for (std::int64_t row = 0; vector.hasNulls && row < array.length(); ++row)
    vector.notNull[row] = static_cast<char>(array.IsValid(row));

  switch (array.type_id()) {
    case arrow::Type::BOOL:
      std::ranges::transform(static_cast<const arrow::BooleanArray&>(array),
                             dynamic_cast<orc::LongVectorBatch&>(vector).data.data(),
                             [](std::optional<bool> value) { return value == true; });
      break;
    case arrow::Type::INT8:
      return copy_numbers<std::int8_t, orc::LongVectorBatch>(array, vector);
    case arrow::Type::INT16:
      return copy_numbers<std::int16_t, orc::LongVectorBatch>(array, vector);
    case arrow::Type::INT32:
      return copy_numbers<std::int32_t, orc::LongVectorBatch>(array, vector);
    case arrow::Type::INT64:
      return copy_numbers<std::int64_t, orc::LongVectorBatch>(array, vector);
    case arrow::Type::FLOAT:
      return copy_numbers<float, orc::DoubleVectorBatch>(array, vector);
    case arrow::Type::DOUBLE:
      return copy_numbers<double, orc::DoubleVectorBatch>(array, vector);
    case arrow::Type::DECIMAL128:
      return fill_decimals(static_cast<const arrow::Decimal128Array&>(array), vector);
    case arrow::Type::DATE32:
    case arrow::Type::TIMESTAMP:
      return fill_times(array, vector);
    case arrow::Type::LIST: {
      const auto& list = static_cast<const arrow::ListArray&>(array);
      auto& lists = dynamic_cast<orc::ListVectorBatch&>(vector);
      return fill(*fill_offsets(list, *list.values(), lists.offsets), *lists.elements);
    }
    case arrow::Type::MAP: {
      const auto& map = static_cast<const arrow::MapArray&>(array);
      auto& maps = dynamic_cast<orc::MapVectorBatch&>(vector);
      fill(*fill_offsets(map, *map.keys(), maps.offsets), *maps.keys);
      return fill(*fill_offsets(map, *map.items(), maps.offsets), *maps.elements);
    }
    case arrow::Type::STRUCT:
      for (int i = 0; i < array.num_fields(); ++i)
        fill(*static_cast<const arrow::StructArray&>(array).field(i),
             *dynamic_cast<orc::StructVectorBatch&>(vector).fields[i]);
      break;
    default:
      fill_strings(static_cast<const arrow::BinaryArray&>(array), dynamic_cast<orc::StringVectorBatch&>(vector));
  }
}

}  // namespace penstock::worker
