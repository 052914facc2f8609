#include "coordinator/machine/membership.hpp"

#include <algorithm>
#include <ranges>

#include "common/base/units.hpp"

namespace penstock::coordinator {
namespace {

void refuse(PeerId peer, std::string_view name, const std::string& reason, Effects& effects) {
  effects.emplace_back(Note{log::Level::warning, std::format("refused the worker {}: {}", name, reason)});
  effects.emplace_back(Send{peer, Refusal{reason}});
}

}  // namespace

void Membership::on_join(PeerId peer, const Join& join, SteadyTime now, Effects& effects) {
  if (join.protocol_version != protocol_version) {
    refuse(peer, join.name,
           std::format("the worker speaks protocol version {} and the coordinator {}; run one release everywhere",
                       join.protocol_version, protocol_version),
           effects);
    return;
  }
  members_.try_emplace(peer, Member{.join = join, .heard_at = now, .welcome_at = now});
}

void Membership::on_heartbeat(PeerId peer, const Heartbeat& heartbeat, SteadyTime now, Effects& effects) {
  const auto found = members_.find(peer);
  if (found == members_.end()) return;
  Member& member = found->second;
  member.heard_at = now;
  member.is_draining = member.is_draining || heartbeat.draining;
  if (heartbeat.ready_for == welcome_.term && !std::exchange(member.is_ready, true)) {
    effects.emplace_back(Note{
        .text = std::format("the worker {} joined with {}", member.join.name, show_count(member.join.slots, "slot"))});
  }
}

bool Membership::on_outputs_checked(PeerId peer, bool are_present, Effects& effects) {
  const auto found = members_.find(peer);
  if (found == members_.end()) return false;
  Member& member = found->second;
  member.unseen_outputs = are_present ? 0 : member.unseen_outputs + 1;
  // Once, it may be someone's `rm`.
  if (member.unseen_outputs < 3) return false;
  refuse(peer, member.join.name,
         std::format("the coordinator cannot see what the worker writes to '{}'; every host must share that store",
                     welcome_.identity.sink_as_written),
         effects);
  members_.erase(found);
  return true;
}

void Membership::remove(PeerId peer, std::string_view why, Effects& effects) {
  const auto node = members_.extract(peer);
  if (node.empty()) return;
  effects.emplace_back(Note{node.mapped().is_draining ? log::Level::info : log::Level::warning,
                            std::format("the worker {} {}", node.mapped().join.name, why)});
}

void Membership::welcome(SteadyTime now, Effects& effects) {
  for (auto& [peer, member] : members_) {
    if (member.is_ready || now < member.welcome_at) continue;
    member.welcome_at = now + 1s;
    effects.emplace_back(Send{peer, welcome_});
  }
}

std::vector<PeerId> Membership::silent_workers(SteadyTime now) const {
  std::vector<PeerId> silent;
  for (const auto& [peer, member] : members_) {
    if (now - member.heard_at > heartbeat_timeout) silent.push_back(peer);
  }
  return silent;
}

bool Membership::has_usable_slot() const {
  return std::ranges::any_of(members_ | std::views::values, &Member::is_usable);
}

std::vector<SlotId> Membership::usable_slots() const {
  std::vector<SlotId> slots;
  for (const auto& [peer, member] : members_) {
    for (int i = 0; member.is_usable() && i < member.join.slots; ++i) slots.push_back({.worker = peer, .index = i});
  }
  return slots;
}

std::string Membership::name_of(PeerId peer) const {
  const auto found = members_.find(peer);
  return found == members_.end() ? "that left" : found->second.join.name;
}

}  // namespace penstock::coordinator
