// Hands bytes from a slot to the threads that upload them. All pipes of a pool share one limit on what they hold.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "common/base/error.hpp"

namespace penstock {

struct PipePool {
  std::size_t bytes_max = 0;
  std::size_t bytes = 0;
  std::mutex mutex{};
  std::condition_variable has_room{};
};

class Pipe {
 public:
  explicit Pipe(PipePool& pool) : pool_(pool) {}

  /// Waits for room. Fails once the pipe is broken.
  Result<> write(std::string_view bytes);
  void seal();

  /// Waits for bytes, and returns how many it gave: 0 at the end, and nothing once the pipe is broken.
  std::optional<std::size_t> read(std::span<char> buffer);

  /// From either side. It drops what it holds.
  void break_off(Error reason);
  bool is_broken() const;

 private:
  PipePool& pool_;
  std::condition_variable has_bytes_;
  std::deque<std::string> chunks_;
  /// Of the first chunk.
  std::size_t taken_ = 0;
  bool is_sealed_ = false;
  std::optional<Error> fault_;
};

}  // namespace penstock
