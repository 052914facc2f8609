#include "worker/sink/router.hpp"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "common/base/log.hpp"
#include "worker/batch/printer.hpp"

namespace penstock::worker {
namespace {

using namespace std::chrono;

constexpr std::string_view null_value = "__HIVE_DEFAULT_PARTITION__";
/// Of a name in a file system, and of a path with room left for the sink's own and the file's.
constexpr std::size_t segment_bytes_max = 255;
constexpr std::size_t path_bytes_max = 2048;
constexpr std::size_t remembered_values_max = 50'000;

}  // namespace

std::string escape_partition_value(std::string_view value) {
  if (value.empty()) return std::string(null_value);
  std::string escaped;
  for (const unsigned char byte : value) {
    if (byte < 0x20 || byte == 0x7f || std::string_view(R"("#%'*/:=?\{[]^)").contains(static_cast<char>(byte))) {
      escaped += std::format("%{:02X}", byte);
    } else {
      escaped += static_cast<char>(byte);
    }
  }
  return escaped;
}

/// What one placeholder stands for in the rows of one batch.
class Router::Values {
 public:
  Values(const Placeholder& placeholder, const arrow::RecordBatch& rows, std::optional<Zone>& zone, WallTime now)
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

  bool is_null(std::int64_t row) const { return array_ && array_->IsNull(row); }

  /// Flags the rows whose value may differ from that of the row before.
  void mark_changes(std::span<DirectoryId> changes) const {
    for (std::size_t row = 1; array_ && row < changes.size(); ++row) {
      changes[row] |= static_cast<DirectoryId>(print_ || spans_[row] != spans_[row - 1]);
    }
  }

  /// Ends with its length, so that the keys of several placeholders cannot be mistaken for one another.
  void append_key(std::int64_t row, Bytes& key) const {
    const std::size_t begin = key.size();
    if (print_ && !is_null(row)) print_(row, key);
    const std::int64_t tail =
        print_ ? static_cast<std::int64_t>(is_null(row) ? -1 : key.size() - begin) : span(row).count();
    key.append({reinterpret_cast<const char*>(&tail), sizeof tail});
  }

  std::string text(std::int64_t row) const {
    if (!print_) {
      const local_seconds time{span(row)};
      return std::vformat(placeholder_->time_format, std::make_format_args(time));
    }
    Bytes text;
    print_(row, text);
    return std::string(text.view());
  }

 private:
  seconds span(std::int64_t row) const { return spans_[array_ ? row : 0]; }

  seconds span_of(microseconds local) const {
    const seconds step = placeholder_->time_step;
    return floor<seconds>(local) - (((floor<seconds>(local) % step) + step) % step);
  }

  void find_spans(std::optional<Zone>& zone) {
    const arrow::ArrayData& data = *array_->data();
    const bool is_date = array_->type_id() == arrow::Type::DATE32;
    const bool is_instant = !is_date && !static_cast<const arrow::TimestampType&>(*data.type).timezone().empty();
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

  const Placeholder* placeholder_;
  /// Null for `_now`.
  std::shared_ptr<arrow::Array> array_;
  Printer print_;
  /// For a formatted time: the local time at which each row's step begins.
  std::vector<seconds> spans_;
};

void Router::begin(WallTime now) {
  const bool has_warned = has_warned_;
  *this = Router(std::move(layout_), zone_);
  has_warned_ = has_warned;
  now_ = now;
}

std::span<DirectoryId> Router::route(const Batch& batch, Rejects& rejects) {
  std::vector<Values> values;
  for (const PartitionKey& key : layout_) {
    for (const Placeholder& placeholder : key.value.placeholders)
      values.emplace_back(placeholder, *batch.rows, zone_, now_);
  }
  // First a flag for each row that may go elsewhere than the one before, then its directory.
  routes_.assign(batch.rows->num_rows(), 0);
  for (const Values& each : values) each.mark_changes(routes_);
  Result<DirectoryId> directory;
  for (std::int64_t row = 0; row < std::ssize(routes_); ++row) {
    if (row == 0 || routes_[row] != 0) directory = find(values, row);
    routes_[row] = directory.value_or(no_directory);
    if (!directory) [[unlikely]]
      rejects.emplace_back(batch.origins[row], directory.error().message);
  }
  return routes_;
}

Result<DirectoryId> Router::find(std::span<const Values> values, std::int64_t row) {
  key_.clear();
  for (const Values& each : values) each.append_key(row, key_);
  if (const auto known = by_values_.find(key_.view()); known != by_values_.end()) return known->second;
  const auto [entry, is_new] = by_path_.try_emplace(TRY(path_of(values, row)), paths_.size());
  if (is_new) paths_.push_back(entry->first);
  if (is_new && entry->first.contains(null_value) && !std::exchange(has_warned_, true)) {
    log::warning("rows go to {}, since a column in partition_by is null, empty or absent in them", entry->first);
  }
  // Many values may mean one directory, as with {ts:%H}, so the limit on directories does not bound these.
  if (by_values_.size() >= remembered_values_max || key_.size() > path_bytes_max) by_values_.clear();
  by_values_.emplace(key_.view(), entry->second);
  return entry->second;
}

Result<std::string> Router::path_of(std::span<const Values> values, std::int64_t row) const {
  std::string path;
  for (const PartitionKey& key : layout_) {
    std::string value;
    bool is_null = false;
    for (const Placeholder& placeholder : key.value.placeholders) {
      is_null = is_null || values.front().is_null(row);
      if (!is_null) value += placeholder.prefix + values.front().text(row);
      values = values.subspan(1);
    }
    value += key.value.suffix;
    if (is_null) value.clear();
    if (!is_utf8(value)) return fail(Cure::fix_input, "the value of the partition key '{}' is not UTF-8", key.name);
    const std::string segment =
        key.name + '=' + escape_partition_value(std::string_view(value).substr(0, segment_bytes_max));
    path += segment + '/';
    if (segment.size() > segment_bytes_max || path.size() > path_bytes_max) {
      return fail(Cure::fix_input, "the value of the partition key '{}' is too long for a directory's name of {} bytes",
                  key.name, segment_bytes_max);
    }
  }
  return path;
}

}  // namespace penstock::worker
