// Which workers have joined this term, and which of them can take work.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "coordinator/machine/planner.hpp"
#include "coordinator/machine/protocol.hpp"

namespace penstock::coordinator {

class Membership {
 public:
  /// A worker that is silent for this long counts as dead, however busy it is.
  static constexpr Duration heartbeat_timeout = 5s;

  explicit Membership(Welcome welcome) : welcome_(std::move(welcome)) {}

  void on_join(PeerId peer, const Join& join, SteadyTime now, Effects& effects);
  void on_heartbeat(PeerId peer, const Heartbeat& heartbeat, SteadyTime now, Effects& effects);
  /// Refuses a worker whose output keeps being invisible to the coordinator. Returns whether it did.
  bool on_outputs_checked(PeerId peer, bool are_present, Effects& effects);
  void remove(PeerId peer, std::string_view why, Effects& effects);

  /// Welcomes those who are not ready yet, again and again.
  void welcome(SteadyTime now, Effects& effects);
  std::vector<PeerId> silent_workers(SteadyTime now) const;

  bool has_usable_slot() const;
  std::vector<SlotId> usable_slots() const;
  std::string name_of(PeerId peer) const;

 private:
  struct Member {
    Join join;
    SteadyTime heard_at;
    SteadyTime welcome_at;
    bool is_ready = false;
    bool is_draining = false;
    int unseen_outputs = 0;

    bool is_usable() const { return is_ready && !is_draining; }
  };

  Welcome welcome_;
  std::map<PeerId, Member> members_;
};

}  // namespace penstock::coordinator
