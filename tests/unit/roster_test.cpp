// How coordinators come to know each other, and how workers and consoles find them.
#include "common/actor/contacts.hpp"
#include "coordinator/leadership/fellows.hpp"
#include "tests/unit/support.hpp"

namespace penstock {
namespace {

using Addresses = std::set<std::string>;
using Names = std::vector<std::string>;
using Peers = std::vector<PeerId>;

Roster roster_of(const std::string& address, Term term = 0, Names others = {}, std::string job = "job") {
  return {.job = std::move(job),
          .process = "process at " + address,
          .address = address,
          .term = term,
          .others = std::move(others)};
}

void meet(Contacts& contacts, PeerId peer, const std::string& dialled, const Roster& roster) {
  contacts.on_connected(peer, dialled);
  contacts.on_roster(peer, roster);
}

TEST(Contacts, FindTheLeaderThroughAStandbyAndForgetWhomItDoesNotKnow) {
  Contacts contacts({"standby"});
  meet(contacts, 1, "standby", roster_of("standby", 0, {"leader", "gone"}));
  EXPECT_EQ(contacts.addresses(), (Addresses{"standby", "leader", "gone"}));
  EXPECT_FALSE(contacts.leader());
  meet(contacts, 2, "leader", roster_of("leader", 3, {"standby"}));
  EXPECT_EQ(contacts.addresses(), (Addresses{"standby", "leader"}));
  contacts.on_roster(1, roster_of("standby", 2));
  EXPECT_EQ(contacts.leader(), 2);
  EXPECT_TRUE(contacts.addresses().contains("leader"));
}

TEST(Contacts, UseOneConnectionToACoordinatorWithTwoAddresses) {
  Contacts contacts({"name", "number"});
  meet(contacts, 1, "name", roster_of("name"));
  meet(contacts, 2, "number", roster_of("name"));
  EXPECT_EQ(contacts.choose(), Peers{1});
  EXPECT_EQ(contacts.choose(), Peers{});
  contacts.on_disconnected(1);
  EXPECT_EQ(contacts.choose(), Peers{2});
}

TEST(Contacts, IgnoreAnotherJobAtANamedAddress) {
  Contacts contacts({"standby"});
  meet(contacts, 1, "standby", roster_of("standby", 0, {"reused"}));
  meet(contacts, 2, "reused", roster_of("reused", 9, {"stranger"}, "another"));
  EXPECT_EQ(contacts.choose(), Peers{1});
  EXPECT_FALSE(contacts.leader() || contacts.addresses().contains("stranger"));
}

TEST(Contacts, GiveUpOnlyIfEveryAddressRefusesFromTheStart) {
  const Error refusal{Cure::fix_input, "other keys"};
  Contacts stranger({"a", "b"});
  EXPECT_FALSE(stranger.on_dial_failed("a", refusal));
  EXPECT_FALSE(stranger.on_dial_failed("b", {Cure::retry, "away"}));
  EXPECT_TRUE(stranger.on_dial_failed("b", refusal));
  Contacts member({"a"});
  member.on_connected(1, "a");
  EXPECT_FALSE(member.on_dial_failed("a", refusal));
}

TEST(Fellows, PassOnWhatTheLeaderKnowsAndNeverBack) {
  coordinator::Fellows leader(roster_of("a"));
  coordinator::Fellows standby(roster_of("b"));
  leader.on_roster(1, roster_of("c"));
  leader.on_roster(2, roster_of("stranger", 0, {}, "another"));
  standby.on_logged_leader("a");
  EXPECT_EQ(standby.address_to_dial(0), "a");
  standby.on_roster(1, leader.roster(5));
  leader.on_roster(3, standby.roster(0));
  EXPECT_EQ(standby.roster(0).others, (Names{"a", "c"}));
  leader.on_disconnected(1);
  EXPECT_EQ(leader.roster(5).others, Names{"b"});
}

}  // namespace
}  // namespace penstock
