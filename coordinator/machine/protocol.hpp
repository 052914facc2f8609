// All that the coordinator's state machine hears, and all that it asks for.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "common/base/log.hpp"
#include "common/model/messages.hpp"

namespace penstock::coordinator {

/// Look at the source's topics. Answered by Surveyed.
struct TakeSurvey {
  /// Otherwise the last survey will do, if it is recent and no end offset has moved.
  bool must_be_new = false;
};

/// Make the sink fit to be written. Answered by SinkPrepared.
struct PrepareSink {};
/// See whether the sink could publish what a slot flushed. Answered by OutputsChecked.
struct CheckOutputs {
  AttemptId attempt;
  std::vector<Output> outputs;
};

/// Have a sink that keeps a book enter the epoch that commits next. Answered by Settled.
struct Settle {
  JobState state;
  Epoch epoch;
};

/// Have it finish what was waiting for the records up to `watermark`. Answered by Concluded.
struct Conclude {
  JobState state;
  WallTime watermark;
};

/// Tell the sink's catalog of what is published. Answered by Announced.
struct Announce {
  std::vector<std::string> names;
  /// Until one has succeeded in this term.
  bool is_first = false;
};

/// Write to the commit log, in one transaction. Answered by Stored; after an error the machine is thrown away.
struct StoreState {
  JobState state;
  std::optional<HistoryEntry> history;
};

/// Answered by Published.
struct Publish {
  std::vector<Output> outputs;
};

/// Delete what this job's attempts below `below` staged.
struct Sweep {
  AttemptId below;
};

/// Tell lag tools what readers can see.
struct CommitGroupOffsets {
  Offsets offsets;
};

struct Disconnect {
  PeerId peer = 0;
};

/// For the log and the console.
struct Note {
  /// One of the words that docs/console.md lists.
  std::string_view kind;
  std::string text;
  log::Level level = log::Level::info;
  std::optional<EpochSummary> epoch;
  /// Not what may repeat for as long as a fault lasts.
  bool is_logged = true;
};

/// The last effect: end the process once the earlier ones are done.
struct Finish {
  Result<> outcome;
};

using Effect = std::variant<Send, Disconnect, TakeSurvey, PrepareSink, CheckOutputs, Settle, StoreState, Publish,
                            Conclude, Announce, Sweep, CommitGroupOffsets, Note, Finish>;
using Effects = std::vector<Effect>;

struct Tick {};

/// Finish what is being written, then end.
struct Drain {};

/// Check it with `JobMachine::check` first.
struct Commanded {
  Command command;
};

struct Received {
  PeerId from = 0;
  Message message;
};

struct Disconnected {
  PeerId peer = 0;
};

struct Surveyed {
  Result<Survey> survey;
};

struct SinkPrepared {
  Result<> outcome;
};
struct OutputsChecked {
  AttemptId attempt;
  Result<bool> are_present;
};

struct Book {
  std::string bytes;
  /// The watermark at which there is something to conclude.
  WallTime due_at = WallTime::max();
};

struct Settlement {
  /// With committables that may have changed.
  Epoch epoch;
  Book book;
  /// To be announced once the epoch is published.
  std::vector<std::string> owed;
};

struct Settled {
  Result<Settlement> settlement;
};

struct Concluded {
  Result<Book> book;
};

/// Why, by name. The catalog has taken the others.
using Refusals = std::map<std::string, std::string>;

struct Announced {
  Result<Refusals> outcome;
};

struct Stored {};

struct Published {
  Result<> outcome;
};

using Event = std::variant<Tick, Drain, Commanded, Received, Disconnected, Surveyed, SinkPrepared, OutputsChecked,
                           Settled, Stored, Published, Concluded, Announced>;

/// Doubles from a fifth of a second to five seconds.
inline Duration backoff(int failures) { return std::min<Duration>(5s, 100ms * (1 << std::min(failures, 6))); }

/// When a call that has failed may be made again.
class Retry {
 public:
  template <class T>
  void note(const Result<T>& outcome, SteadyTime now) {
    failures_ = outcome ? 0 : failures_ + 1;
    fault_ = outcome ? "" : outcome.error().message;
    if (!outcome) at_ = now + backoff(failures_);
  }

  bool is_due(SteadyTime now) const { return now >= at_; }
  /// Empty unless the last call failed.
  const std::string& fault() const { return fault_; }

 private:
  SteadyTime at_;
  int failures_ = 0;
  std::string fault_;
};

}  // namespace penstock::coordinator
