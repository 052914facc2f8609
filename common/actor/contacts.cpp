#include "common/actor/contacts.hpp"

#include <ranges>

namespace penstock {

void Contacts::on_connected(PeerId peer, const std::string& dialled) {
  was_let_in_ = true;
  contacts_[peer].dialled = dialled;
}

void Contacts::on_roster(PeerId peer, const Roster& roster) {
  Contact& contact = contacts_.at(peer);
  contact.roster = roster;
  if (given_.contains(contact.dialled) && !job_.is_of_same_job(roster)) {
    job_ = roster;
    named_.clear();
  }
  if (!is_trusted(contact)) return;
  // Only the latest leader knows who is gone.
  if (roster.term > 0 && (roster.term >= last_leader_.term || roster.instance != last_leader_.instance)) {
    last_leader_ = roster;
    named_.clear();
  }
  named_.insert(roster.others.begin(), roster.others.end());
  if (!given_.contains(contact.dialled)) named_.insert(contact.dialled);
}

bool Contacts::on_dial_failed(const std::string& dialled, const Error& reason) {
  if (reason.cure != Cure::retry) refused_by_.insert(dialled);
  return !was_let_in_ && refused_by_ == given_;
}

bool Contacts::is_trusted(const Contact& contact) const {
  return contact.roster && (given_.contains(contact.dialled) || job_.is_of_same_job(*contact.roster));
}

std::vector<PeerId> Contacts::choose() {
  std::set<std::string> reached;
  for (const Contact& contact : contacts_ | std::views::values) {
    if (contact.is_chosen) reached.insert(contact.roster->process);
  }
  std::vector<PeerId> chosen;
  for (auto& [peer, contact] : contacts_) {
    if (!is_trusted(contact) || !reached.insert(contact.roster->process).second) continue;
    contact.is_chosen = true;
    chosen.push_back(peer);
  }
  return chosen;
}

std::set<std::string> Contacts::addresses() const {
  std::set<std::string> addresses = given_;
  addresses.insert(named_.begin(), named_.end());
  for (const Contact& contact : contacts_ | std::views::values) {
    if (contact.is_chosen) addresses.insert(contact.dialled);
  }
  return addresses;
}

std::optional<PeerId> Contacts::leader() const {
  std::optional<PeerId> leader;
  Term term = 0;
  for (const auto& [peer, contact] : contacts_) {
    if (!is_trusted(contact) || contact.roster->term <= term) continue;
    leader = peer;
    term = contact.roster->term;
  }
  return leader;
}

}  // namespace penstock
