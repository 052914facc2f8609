// A growing array for the data path. Unlike a vector, it never zeroes, and it lets a producer write past its end.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

namespace penstock {

template <class T>
  requires std::is_trivially_copyable_v<T>
class Buffer {
 public:
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_.get(); }
  const T* data() const { return data_.get(); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  T& operator[](std::size_t index) { return data_[index]; }
  const T& operator[](std::size_t index) const { return data_[index]; }
  const T& back() const { return data_[size_ - 1]; }

  /// Makes room for `count` more elements, and returns where they go. `resize` then adopts those that were written.
  T* room_for(std::size_t count) {
    if (count > capacity_ - size_) [[unlikely]]
      grow(size_ + count);
    return data() + size_;
  }

  /// Never beyond the room that was made.
  void resize(std::size_t size) { size_ = size; }

  void push_back(const T& value) {
    *room_for(1) = value;
    ++size_;
  }

  void append(std::span<const T> values) {
    if (values.empty()) return;
    std::memcpy(room_for(values.size()), values.data(), values.size_bytes());
    size_ += values.size();
  }

  /// Keeps the memory for the next batch, unless it is large and this batch left most of it unused.
  void clear() {
    if (capacity_ * sizeof(T) > always_kept_bytes && size_ < capacity_ / 8) *this = {};
    size_ = 0;
  }

 private:
  static constexpr std::size_t always_kept_bytes = 256U << 10U;

  [[gnu::noinline]] void grow(std::size_t needed) {
    capacity_ = std::max(needed + (needed / 8), capacity_ * 2);
    auto larger = std::make_unique_for_overwrite<T[]>(capacity_);
    std::copy_n(data(), size_, larger.get());
    data_ = std::move(larger);
  }

  std::unique_ptr<T[]> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

class Bytes : public Buffer<char> {
 public:
  void append(std::string_view text) { Buffer::append(text); }
  std::string_view view() const { return {data(), size()}; }
  std::string_view view(std::size_t begin, std::size_t end) const { return {data() + begin, end - begin}; }
};

}  // namespace penstock
