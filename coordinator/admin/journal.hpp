// What a coordinator remembers of its recent past, for the console.
#pragma once

#include <deque>

#include "coordinator/machine/protocol.hpp"

namespace penstock::coordinator {

class Journal {
 public:
  /// Numbers the note, and takes secrets and control characters out of it.
  const Notice& add(const Note& note, Term term, WallTime now);
  /// Adds to the reply what the request asks of the past.
  void answer(const Request& request, Reply& reply) const;

 private:
  NoticeId last_;
  std::deque<Notice> notices_;
  std::deque<Notice> errors_;
  std::deque<EpochSummary> epochs_;
};

}  // namespace penstock::coordinator
