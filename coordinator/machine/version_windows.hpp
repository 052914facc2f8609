// Gives attempts their cell timestamps, for a sink in which the highest timestamp wins.
//
// A write may arrive minutes after its attempt was given up. It does no harm, since every later attempt writes above
// it: within a term by this class, and across terms by a ceiling that is stored before any window below it is granted.
#pragma once

#include <optional>

#include "common/model/messages.hpp"

namespace penstock::coordinator {

class VersionWindows {
 public:
  /// Small, since a retry starts above it and should still be near the clock.
  static constexpr Duration width = 500ms;

  explicit VersionWindows(WallTime recovered_ceiling) : next_(recovered_ceiling), ceiling_(recovered_ceiling) {}

  /// Empty until `ceiling` has been stored anew.
  std::optional<VersionWindow> grant(WallTime now, WallTime stored_ceiling);
  /// Once every attempt is acknowledged, and none has used `next` or more.
  void give_back(WallTime next) { next_ = next; }

  /// What to store: enough for the next grants, or, if there will be none, no more than was used.
  WallTime ceiling(WallTime now, bool is_ending);

 private:
  WallTime next_;
  WallTime ceiling_;
  bool awaits_ceiling_ = false;
};

}  // namespace penstock::coordinator
