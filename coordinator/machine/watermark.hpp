// The time up to which every Kafka partition's records are published, as far as anyone can know.
//
// A partition has reached a time once all that it held at that time is published, or once a whole range of its rows
// is from later. So it never passes the wall clock, an idle partition holds nothing up, and no single record moves it.
#pragma once

#include <deque>

#include "common/model/epoch.hpp"

namespace penstock::coordinator {

/// The end offsets, as they were at or after a time.
struct SeenEnds {
  Offsets offsets;
  WallTime at;
};

class Watermark {
 public:
  /// Zero until anything is known.
  WallTime time() const { return time_; }

  void on_seen(SeenEnds ends);
  void on_published(const Epoch& epoch);
  /// Everything below these is published.
  void advance(const Positions& positions);

 private:
  WallTime time_;
  /// Those that are not reached yet, oldest first.
  std::deque<SeenEnds> goals_;
  /// Of the rows in the last epoch that had any.
  std::map<Partition, WallTime> earliest_;
};

}  // namespace penstock::coordinator
