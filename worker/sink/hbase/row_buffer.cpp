#include "worker/sink/hbase/row_buffer.hpp"

#include <boost/unordered/unordered_flat_set.hpp>

#include <algorithm>
#include <array>

#include "common/base/big_endian.hpp"

namespace penstock::worker {
namespace {

/// Its share of the hash table, or of the arrays that sort it, and what the allocator rounds up.
constexpr std::size_t row_overhead_bytes = 48;

struct Entry {
  /// Its key never changes.
  mutable hbase::Row row;
};

std::string_view key_of(std::string_view key) { return key; }
std::string_view key_of(const Entry& entry) { return entry.row.key(); }

struct ByKey {
  using is_transparent = void;

  std::size_t operator()(const auto& one) const { return std::hash<std::string_view>()(key_of(one)); }
  bool operator()(const auto& left, const auto& right) const { return key_of(left) == key_of(right); }
};

/// Eight bytes of a key, as a number that sorts as they do.
std::uint64_t rank_of(std::string_view key) {
  std::array<char, sizeof(std::uint64_t)> bytes{};
  key.copy(bytes.data(), bytes.size());
  std::string_view view(bytes);
  return *take_big_endian<std::uint64_t>(view);
}

}  // namespace

struct RowBuffer::Index : boost::unordered_flat_set<Entry, ByKey, ByKey> {};

RowBuffer::RowBuffer() : index_(std::make_unique<Index>()) {}
RowBuffer::RowBuffer(RowBuffer&&) noexcept = default;
RowBuffer& RowBuffer::operator=(RowBuffer&&) noexcept = default;
RowBuffer::~RowBuffer() = default;

void RowBuffer::add(const Change& change) {
  const auto found = index_->find(change.key);
  if (found == index_->end()) {
    const auto added = index_->insert(Entry{hbase::Row(change.key, change.is_erasure, change.cells)}).first;
    memory_bytes_ += added->row.memory_bytes() + row_overhead_bytes;
    return;
  }
  hbase::Row& row = found->row;
  memory_bytes_ -= row.memory_bytes();
  if (change.is_erasure) {
    row = hbase::Row(change.key, true, change.cells);
  } else {
    row.add(change.cells, scratch_);
  }
  memory_bytes_ += row.memory_bytes();
}

// Comparing ranks spares most comparisons a look at the key, which is a cache miss.
std::vector<hbase::Row> RowBuffer::take_sorted() {
  if (empty()) return {};
  std::string_view shared = key_of(*index_->begin());
  for (auto entry = index_->begin(); entry != index_->end() && !shared.empty(); ++entry) {
    shared = {shared.begin(), std::ranges::mismatch(shared, key_of(*entry)).in1};
  }
  std::vector<std::pair<std::uint64_t, hbase::Row*>> order;
  order.reserve(index_->size());
  for (const Entry& entry : *index_) order.emplace_back(rank_of(key_of(entry).substr(shared.size())), &entry.row);
  std::ranges::sort(order, [](const auto& left, const auto& right) {
    return left.first != right.first ? left.first < right.first : left.second->key() < right.second->key();
  });

  std::vector<hbase::Row> rows;
  rows.reserve(order.size());
  for (const auto& [rank, row] : order) rows.push_back(std::move(*row));
  *this = RowBuffer();
  return rows;
}

}  // namespace penstock::worker
