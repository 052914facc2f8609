#include "coordinator/leadership/fellows.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace penstock::coordinator {

void Fellows::on_roster(PeerId peer, const Roster& roster) {
  // By now the address in the log may be another job's, or lead back here.
  if (roster.is_of_same_job(own_) && roster.process != own_.process) rosters_[peer] = roster;
}

bool Fellows::is_connected_to_leader() const {
  return std::ranges::any_of(rosters_, [](const auto& each) { return each.second.term > 0; });
}

bool Fellows::is_known_to_leader() const {
  return std::ranges::any_of(rosters_ | std::views::values, [this](const Roster& fellow) {
    return fellow.term > 0 && std::ranges::contains(fellow.others, own_.address);
  });
}

std::string Fellows::address_to_dial(Term own_term) const {
  return own_term > 0 || logged_leader_ == own_.address ? "" : logged_leader_;
}

Roster Fellows::roster(Term own_term) const {
  std::set<std::string> others{address_to_dial(own_term)};
  for (const Roster& fellow : rosters_ | std::views::values) {
    others.insert(fellow.address);
    // One way only, or an address would echo between the two for ever.
    if (fellow.term > own_term) others.insert(fellow.others.begin(), fellow.others.end());
  }
  others.erase("");
  others.erase(own_.address);
  Roster roster = own_;
  roster.term = own_term;
  roster.others.assign(others.begin(), others.end());
  return roster;
}

}  // namespace penstock::coordinator
