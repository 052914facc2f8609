// Kafka records in memory of our own. A librdkafka message would pin its whole fetch buffer.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/buffer.hpp"
#include "common/model/offsets.hpp"

namespace penstock::kafka {

/// Null differs from empty.
using NullableBytes = std::optional<std::string_view>;

struct Header {
  std::string_view name;
  NullableBytes value;
};

void pack_header(Bytes& packed, const Header& header);
std::vector<Header> unpack_headers(std::string_view packed);

/// Points into memory that someone else owns.
struct Record {
  Offset offset = 0;
  /// Negative if the record has none.
  std::int64_t timestamp_ms = -1;
  NullableBytes key;
  NullableBytes value;
  std::string_view packed_headers;
};

/// Values lie back to back, as in an Arrow string column, with padding for a parser that reads ahead.
class Records {
 public:
  static constexpr std::size_t padding = 64;

  /// `range` says which of the reader's ranges the record is from.
  void add(const Record& record, std::uint32_t range) {
    const std::string_view value = record.value.value_or("");
    values_.room_for(value.size() + padding);
    values_.append(value);
    extras_.append(record.key.value_or(""));
    const auto key_end = static_cast<std::uint32_t>(extras_.size());
    extras_.append(record.packed_headers);
    entries_.push_back({.offset = record.offset,
                        .timestamp_ms = record.timestamp_ms,
                        .range = range,
                        .value_end = static_cast<std::uint32_t>(values_.size()),
                        .key_end = key_end,
                        .headers_end = static_cast<std::uint32_t>(extras_.size()),
                        .has_key = record.key.has_value(),
                        .has_value = record.value.has_value()});
  }

  std::size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  std::size_t bytes() const { return values_.size() + extras_.size() + (size() * sizeof(Entry)); }
  std::uint32_t range(std::size_t index) const { return entries_[index].range; }

  NullableBytes value(std::size_t index) const {
    if (!entries_[index].has_value) return std::nullopt;
    return values_.view(index == 0 ? 0 : entries_[index - 1].value_end, entries_[index].value_end);
  }

  Record operator[](std::size_t index) const {
    const Entry& entry = entries_[index];
    const std::string_view key = extras_.view(index == 0 ? 0 : entries_[index - 1].headers_end, entry.key_end);
    return {.offset = entry.offset,
            .timestamp_ms = entry.timestamp_ms,
            .key = entry.has_key ? NullableBytes(key) : std::nullopt,
            .value = value(index),
            .packed_headers = extras_.view(entry.key_end, entry.headers_end)};
  }

  void clear() {
    entries_.clear();
    values_.clear();
    extras_.clear();
  }

 private:
  struct Entry {
    Offset offset;
    std::int64_t timestamp_ms;
    std::uint32_t range;
    std::uint32_t value_end;
    std::uint32_t key_end;
    std::uint32_t headers_end;
    bool has_key;
    bool has_value;
  };

  Buffer<Entry> entries_;
  Bytes values_;
  /// Each record's key, then its headers.
  Bytes extras_;
};

}  // namespace penstock::kafka
