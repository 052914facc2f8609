// What a flush changes in one row, packed into one block of memory.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "common/base/utility.hpp"

namespace penstock::hbase {

constexpr std::size_t row_key_bytes_max = 32'767;

struct Cell {
  /// In the sink's `families`.
  std::uint8_t family = 0;
  bool is_delete = false;
  std::string_view qualifier;
  std::string_view value;
};

/// What HBase holds against its limit on a cell's size.
constexpr std::size_t cell_bytes(std::string_view row_key, std::string_view family, const Cell& cell) {
  return 24 + row_key.size() + family.size() + cell.qualifier.size() + cell.value.size();
}

/// Of cells with one name, keeps the last. `on_dropped` sees each other one, and the one that is kept.
void keep_last(std::vector<Cell>& cells, const std::function<void(const Cell&, const Cell&)>& on_dropped = {});

class Row {
 public:
  /// With `is_erased`, what the row held before is deleted, and then `cells` are written.
  Row(std::string_view key, bool is_erased, std::span<const Cell> cells);

  std::string_view key() const { return {block_.get(), key_size_}; }
  bool is_erased() const { return is_erased_; }
  std::size_t bytes() const { return size_; }
  std::size_t memory_bytes() const { return spare_bits_ == 0 ? size_ : std::size_t{1} << spare_bits_; }

  /// Sorted rows lie all over the memory, so whoever walks them asks for them a few rows early.
  void prefetch() const {
    __builtin_prefetch(block_.get());
    __builtin_prefetch(block_.get() + size_ - 1);
  }

  /// Adds cells that come after those it has. It costs their size, not the row's.
  void add(std::span<const Cell> later, std::vector<Cell>& scratch);
  /// Replaces `cells` with the row's: one for each name, and no delete that erasing makes needless.
  void unpack(std::vector<Cell>& cells) const;

 private:
  void pack(std::string_view key, std::span<const Cell> cells, bool with_spare_room);
  void unpack_all(std::vector<Cell>& cells) const;

  /// The key, then each cell: a byte for its family and kind, its qualifier, and its value.
  Owned<char, std::free> block_;
  std::uint32_t size_ = 0;
  std::uint16_t key_size_ = 0;
  bool is_erased_ = false;
  /// A large row has a block of 2 to this power, and may hold cells that later ones override. Otherwise zero.
  std::uint8_t spare_bits_ = 0;
};

}  // namespace penstock::hbase
