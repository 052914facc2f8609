// What a coordinator knows of its job's other coordinators. Each standby finds the leader in the commit log and
// connects to it, so the leader knows them all, and tells them of each other.
#pragma once

#include <map>

#include "common/model/messages.hpp"

namespace penstock::coordinator {

class Fellows {
 public:
  /// `own` has no term and no others.
  explicit Fellows(Roster own) : own_(std::move(own)) {}

  void on_roster(PeerId peer, const Roster& roster);
  void on_disconnected(PeerId peer) { rosters_.erase(peer); }
  void on_logged_leader(std::string address) { logged_leader_ = std::move(address); }

  bool is_connected_to_leader() const;
  /// Then the workers have been told of this coordinator too.
  bool is_known_to_leader() const;
  /// Empty if there is nobody to connect to.
  std::string address_to_dial(Term own_term) const;
  /// What to tell every peer.
  Roster roster(Term own_term) const;

 private:
  Roster own_;
  std::map<PeerId, Roster> rosters_;
  std::string logged_leader_;
};

}  // namespace penstock::coordinator
