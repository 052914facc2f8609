// Streams files into multipart uploads. Parts go out on other threads while the slot writes on.
//
// A part must be whole before it is sent. It waits in memory while the limit allows, and otherwise in a scratch file.
#pragma once

#include <map>

#include "common/base/threads.hpp"
#include "common/base/units.hpp"
#include "common/s3/bucket.hpp"
#include "common/store/store.hpp"

namespace penstock {

struct UploadLimits {
  std::size_t memory_bytes = 0;
  /// S3's least.
  std::size_t part_bytes = 5_MB;
  std::size_t parallel_calls = 24;
};

/// One thread's own.
class MultipartUploads : public Pinned {
 public:
  MultipartUploads(s3::Bucket& bucket, UploadLimits limits) : bucket_(bucket), limits_(limits) {}

  std::unique_ptr<Upload> create(const std::string& key);
  /// Waits for every part that is on its way.
  Result<> wait() { return calls_.wait(); }
  /// After `wait`: the id of each upload that was begun, by its key. It forgets them.
  std::map<std::string, std::string> take_ids();

 private:
  class Stream;
  struct Shared;
  using Memory = std::unique_ptr<char[]>;

  /// Null if none is free. With `may_wait`, it waits for one that is on its way.
  Memory take_memory(bool may_wait);
  void note_sending();
  void give_back(Memory memory, bool was_sent);

  s3::Bucket& bucket_;
  UploadLimits limits_;
  std::vector<std::shared_ptr<Shared>> uploads_;

  std::mutex mutex_;
  std::condition_variable was_given_back_;
  std::vector<Memory> free_;
  std::size_t allocated_bytes_ = 0;
  std::size_t sending_ = 0;

  TaskGroup calls_{limits_.parallel_calls};
};

}  // namespace penstock
