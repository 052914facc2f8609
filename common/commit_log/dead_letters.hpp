// The topic of records that could not be written. docs/commit-log.md gives the format.
//
// Slots write there before they acknowledge, so it also holds letters of attempts that never committed.
#pragma once

#include <functional>
#include <memory>

#include "common/commit_log/commit_log.hpp"

namespace penstock {

struct DeadLetter {
  Partition partition;
  kafka::Record record;
  std::string_view reason;
};

/// One thread's own. It connects at its first letter.
class DeadLetterWriter {
 public:
  explicit DeadLetterWriter(StateSettings settings) : settings_(std::move(settings)) {}

  Result<> write(const DeadLetter& letter, const std::string& attempt_label);
  Result<> flush();
  /// After an error.
  void reset() { producer_.reset(); }

 private:
  StateSettings settings_;
  KafkaNames names_{settings_};
  std::unique_ptr<kafka::Producer> producer_;
};

/// Calls `visit` once for each committed letter.
Result<> list_dead_letters(CommitLog& log, const std::function<Result<>(const DeadLetter&)>& visit);

}  // namespace penstock
