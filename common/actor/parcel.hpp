// Carries something that cannot be copied through CAF, which copies its messages.
#pragma once

#include <memory>
#include <mutex>

namespace penstock {

template <class T>
class Parcel {
 public:
  explicit Parcel(T contents) : box_(std::make_shared<Box>()) {
    const std::scoped_lock lock(box_->mutex);
    box_->contents = std::move(contents);
  }

  /// Once.
  T open() const {
    const std::scoped_lock lock(box_->mutex);
    return std::move(box_->contents);
  }

 private:
  struct Box {
    /// CAF's queues order the two sides already, but inside its library, where ThreadSanitizer cannot see it.
    std::mutex mutex;
    T contents;
  };

  std::shared_ptr<Box> box_;
};

}  // namespace penstock
