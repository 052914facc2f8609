// For `append_until`: decides which of an epoch's files extend the last one of their directory.
//
// That is decided before the commit and stored with it, so every leader publishes the epoch alike.
#pragma once

#include "common/model/directory_book.hpp"
#include "common/store/store.hpp"

namespace penstock::coordinator {

class Appender {
 public:
  using Tails = std::map<std::string, Tail>;

  Appender(Store& store, std::int64_t until_bytes, Duration interval);

  /// Sets `extends` in the files, and brings the tails up to date. Every earlier epoch must be published.
  Result<> plan(Tails& tails, std::int64_t epoch, std::span<StagedFile> files, const std::vector<bool>& is_late);

 private:
  Result<> forget_changed(Tails& tails, std::span<const StagedFile> files);
  bool extend(const Tail& tail, StagedFile& file, std::span<const StagedFile> earlier);

  Store& store_;
  std::int64_t until_bytes_;
  /// What an epoch may copy, however little it adds.
  std::int64_t free_bytes_;
  std::int64_t free_bytes_left_ = 0;
};

}  // namespace penstock::coordinator
