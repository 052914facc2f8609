#include "common/store/pipe.hpp"

#include "common/base/units.hpp"

namespace penstock {

Result<> Pipe::write(std::string_view bytes) {
  constexpr std::size_t chunk_bytes = 256_KB;
  for (std::size_t at = 0; at < bytes.size(); at += chunk_bytes) {
    std::string chunk(bytes.substr(at, chunk_bytes));
    std::unique_lock lock(pool_.mutex);
    pool_.has_room.wait(lock, [this] { return fault_ || pool_.bytes < pool_.bytes_max; });
    if (fault_) return std::unexpected(*fault_);
    pool_.bytes += chunks_.emplace_back(std::move(chunk)).size();
    has_bytes_.notify_one();
  }
  return {};
}

void Pipe::seal() {
  const std::scoped_lock lock(pool_.mutex);
  is_sealed_ = true;
  has_bytes_.notify_one();
}

std::optional<std::size_t> Pipe::read(std::span<char> buffer) {
  std::unique_lock lock(pool_.mutex);
  has_bytes_.wait(lock, [this] { return fault_ || is_sealed_ || !chunks_.empty(); });
  if (fault_) return std::nullopt;
  if (chunks_.empty()) return 0;
  const std::size_t size = chunks_.front().copy(buffer.data(), buffer.size(), taken_);
  taken_ += size;
  if (taken_ == chunks_.front().size()) {
    pool_.bytes -= std::exchange(taken_, 0);
    chunks_.pop_front();
    pool_.has_room.notify_one();
  }
  return size;
}

void Pipe::break_off(Error reason) {
  const std::scoped_lock lock(pool_.mutex);
  if (!fault_) fault_ = std::move(reason);
  for (const std::string& chunk : std::exchange(chunks_, {})) pool_.bytes -= chunk.size();
  has_bytes_.notify_one();
  pool_.has_room.notify_one();
}

bool Pipe::is_broken() const {
  const std::scoped_lock lock(pool_.mutex);
  return fault_.has_value();
}

}  // namespace penstock
