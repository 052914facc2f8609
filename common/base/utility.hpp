// Helpers that the standard library lacks.
#pragma once

#include <memory>

namespace penstock {

/// Makes one visitor for `std::visit` out of several lambdas.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

template <auto release>
struct Releaser {
  void operator()(auto* object) const { release(object); }
};

/// Owns an object of a C library.
template <class T, auto release>
using Owned = std::unique_ptr<T, Releaser<release>>;

/// A base for interfaces, and for objects whose address others keep.
class Pinned {
 public:
  Pinned() = default;
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  virtual ~Pinned() = default;
};

}  // namespace penstock
