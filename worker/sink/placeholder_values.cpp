#include "worker/sink/placeholder_values.hpp"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "worker/batch/arrow.hpp"

namespace penstock::worker {

using namespace std::chrono;

PlaceholderValues::PlaceholderValues(const Placeholder& placeholder, const arrow::RecordBatch& rows,
                                     std::optional<Zone>& zone, WallTime now)
    : placeholder_(&placeholder) {
  if (!placeholder.column) {
    spans_.push_back(span_of(zone->to_local(now).time_since_epoch()));
    return;
  }
  array_ = rows.column(*placeholder.column);
  if (placeholder.time_format.empty()) {
    print_ = plain_printer(array_);
  } else {
    find_spans(zone);
  }
}

bool PlaceholderValues::is_null(std::int64_t row) const { return array_ && array_->IsNull(row); }

void PlaceholderValues::append_text(std::int64_t row, Bytes& out) const {
  out.append(placeholder_->prefix);
  if (print_) {
    print_(row, out);
    return;
  }
  if (std::exchange(formatted_span_, span(row)) != span(row)) {
    const local_seconds time{span(row)};
    formatted_ = std::vformat(placeholder_->time_format, std::make_format_args(time));
  }
  out.append(formatted_);
}

void PlaceholderValues::mark_changes(std::span<std::int32_t> changes) const {
  for (std::size_t row = 1; array_ && row < changes.size(); ++row) {
    changes[row] |= static_cast<std::int32_t>(print_ || spans_[row] != spans_[row - 1]);
  }
}

void PlaceholderValues::append_key(std::int64_t row, Bytes& key) const {
  const std::size_t begin = key.size();
  if (print_ && !is_null(row)) print_(row, key);
  const std::int64_t tail =
      print_ ? static_cast<std::int64_t>(is_null(row) ? -1 : key.size() - begin) : span(row).count();
  key.append({reinterpret_cast<const char*>(&tail), sizeof tail});
}

seconds PlaceholderValues::span_of(microseconds local) const {
  const seconds step = placeholder_->time_step;
  return floor<seconds>(local) - (((floor<seconds>(local) % step) + step) % step);
}

void PlaceholderValues::find_spans(std::optional<Zone>& zone) {
  const arrow::ArrayData& data = *array_->data();
  const bool is_date = array_->type_id() == arrow::Type::DATE32;
  const bool is_instant = has_instants(*array_);
  spans_.resize(data.length, seconds::min());
  seconds current{};
  for (std::int64_t row = 0; row < data.length; ++row) {
    if (array_->IsNull(row)) continue;
    microseconds local =
        is_date ? days{data.GetValues<std::int32_t>(1)[row]} : microseconds{data.GetValues<std::int64_t>(1)[row]};
    if (is_instant) local = zone->to_local(Instant{local}).time_since_epoch();
    if (local < current || local >= current + placeholder_->time_step) current = span_of(local);
    spans_[row] = current;
  }
}

}  // namespace penstock::worker
