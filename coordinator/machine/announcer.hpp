// Tells a sink's catalog of what is owed to it, beside the data and never in its way.
#pragma once

#include "coordinator/machine/ledger.hpp"

namespace penstock::coordinator {

class Announcer {
 public:
  /// One call is under way at most. The first is made even if nothing is owed, since it sees to the table.
  void advance(const Ledger& ledger, SteadyTime now, bool is_ending, Effects& effects);
  void on_announced(const Result<Refusals>& outcome, Ledger& ledger, SteadyTime now);

  bool is_done(const Ledger& ledger) const { return has_succeeded_ && !under_way_ && ledger.state().owed.empty(); }
  const std::string& fault() const;

 private:
  std::optional<std::vector<std::string>> under_way_;
  bool has_succeeded_ = false;
  SteadyTime rests_until_;
  Retry retry_;
  /// These wait their own time, so that they hold up no others.
  std::map<std::string, Retry> refused_;
};

}  // namespace penstock::coordinator
