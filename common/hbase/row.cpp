#include "common/hbase/row.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <utility>

#include "common/base/error.hpp"

namespace penstock::hbase {
namespace {

/// Up to here, comparing every pair of cells is cheaper than any index.
constexpr std::size_t few_cells = 24;
constexpr std::size_t small_row_bytes = 512;
/// Stands before a length that does not fit one byte.
constexpr std::uint8_t long_length = 0xff;

std::size_t packed_size(std::string_view text) { return text.size() + (text.size() < long_length ? 1 : 5); }

std::size_t packed_size(std::span<const Cell> cells) {
  std::size_t size = 0;
  for (const Cell& cell : cells) size += 1 + packed_size(cell.qualifier) + packed_size(cell.value);
  return size;
}

char* pack_text(char* out, std::string_view text) {
  const auto size = static_cast<std::uint32_t>(text.size());
  *out++ = static_cast<char>(std::min<std::uint32_t>(size, long_length));
  if (size >= long_length) out = static_cast<char*>(mempcpy(out, &size, sizeof size));
  return std::ranges::copy(text, out).out;
}

void pack_cells(char* out, std::span<const Cell> cells) {
  for (const Cell& cell : cells) {
    *out++ = static_cast<char>((cell.family * 2) + (cell.is_delete ? 1 : 0));
    out = pack_text(pack_text(out, cell.qualifier), cell.value);
  }
}

std::string_view unpack_text(const char*& in) {
  std::uint32_t size = static_cast<std::uint8_t>(*in++);
  if (size == long_length) std::memcpy(&size, std::exchange(in, in + sizeof size), sizeof size);
  return {std::exchange(in, in + size), size};
}

}  // namespace

void keep_last(std::vector<Cell>& cells, const std::function<void(const Cell&, const Cell&)>& on_dropped) {
  std::map<std::pair<std::uint8_t, std::string_view>, const Cell*> index;
  // The kept cells gather at the back.
  Cell* const end = cells.data() + cells.size();
  Cell* kept = end;
  for (const Cell* cell = end; cell-- != cells.data();) {
    const Cell* later = cells.size() <= few_cells
                            ? std::find_if(kept, end,
                                           [&](const Cell& each) {
                                             return each.family == cell->family && each.qualifier == cell->qualifier;
                                           })
                            : index.try_emplace({cell->family, cell->qualifier}, kept - 1).first->second;
    if (later == end || later < kept) {
      *--kept = *cell;
    } else if (on_dropped) {
      on_dropped(*cell, *later);
    }
  }
  cells.erase(cells.begin(), cells.begin() + (kept - cells.data()));
}

Row::Row(std::string_view key, bool is_erased, std::span<const Cell> cells)
    : key_size_(key.size()), is_erased_(is_erased) {
  pack(key, cells, false);
}

void Row::add(std::span<const Cell> later, std::vector<Cell>& scratch) {
  if (const std::size_t size = packed_size(later); spare_bits_ > 0 && size_ + size <= memory_bytes()) {
    pack_cells(block_.get() + size_, later);
    size_ += size;
    return;
  }
  unpack_all(scratch);
  scratch.insert(scratch.end(), later.begin(), later.end());
  keep_last(scratch);
  // A row that is overwritten whole has cost no more than the new cells did.
  pack(key(), scratch, size_ > small_row_bytes && scratch.size() > later.size());
}

void Row::pack(std::string_view key, std::span<const Cell> cells, bool with_spare_room) {
  size_ = key.size() + packed_size(cells);
  spare_bits_ = with_spare_room ? std::bit_width(size_ + (size_ / 4)) : 0;
  Owned<char, std::free> block(static_cast<char*>(std::malloc(memory_bytes())));
  INVARIANT(block != nullptr);
  pack_cells(std::ranges::copy(key, block.get()).out, cells);
  block_ = std::move(block);
}

void Row::unpack_all(std::vector<Cell>& cells) const {
  cells.clear();
  for (const char* in = block_.get() + key_size_; in < block_.get() + size_;) {
    const auto kind = static_cast<std::uint8_t>(*in++);
    cells.push_back({.family = static_cast<std::uint8_t>(kind / 2),
                     .is_delete = kind % 2 == 1,
                     .qualifier = unpack_text(in),
                     .value = unpack_text(in)});
  }
}

void Row::unpack(std::vector<Cell>& cells) const {
  unpack_all(cells);
  if (spare_bits_ > 0) keep_last(cells);
  if (is_erased_) std::erase_if(cells, [](const Cell& cell) { return cell.is_delete; });
}

}  // namespace penstock::hbase
