// Carries something that cannot be copied through CAF, which copies its messages.
#pragma once

#include <memory>

namespace penstock {

template <class T>
class Parcel {
 public:
  explicit Parcel(T contents) : contents_(std::make_shared<T>(std::move(contents))) {}

  /// Once.
  T open() const { return std::move(*contents_); }

 private:
  std::shared_ptr<T> contents_;
};

}  // namespace penstock
