// The coordinators that a worker or a console knows: those that it was given, and those that they have named.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/model/messages.hpp"

namespace penstock {

class Contacts {
 public:
  struct Contact {
    std::string dialled;
    std::optional<Roster> roster;
    bool is_chosen = false;
  };

  explicit Contacts(std::set<std::string> given) : given_(std::move(given)) {}

  void on_connected(PeerId peer, const std::string& dialled);
  void on_roster(PeerId peer, const Roster& roster);
  void on_disconnected(PeerId peer) { contacts_.erase(peer); }
  /// Returns whether to give up: every given address has refused us, and none has ever let us in.
  bool on_dial_failed(const std::string& dialled, const Error& reason);

  /// Several addresses may lead to one coordinator, and one connection is chosen for each. Returns the new ones.
  std::vector<PeerId> choose();
  /// Those to keep connected.
  std::set<std::string> addresses() const;
  /// The connection with the highest term, if any has one.
  std::optional<PeerId> leader() const;
  const std::map<PeerId, Contact>& all() const { return contacts_; }

 private:
  bool is_trusted(const Contact& contact) const;

  std::set<std::string> given_;
  std::set<std::string> named_;
  std::set<std::string> refused_by_;
  bool was_let_in_ = false;
  /// From a given address. Another job's coordinator may have taken over a named one.
  Roster job_;
  Roster last_leader_;
  std::map<PeerId, Contact> contacts_;
};

}  // namespace penstock
