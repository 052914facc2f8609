#include "coordinator/machine/announcer.hpp"

namespace penstock::coordinator {
namespace {

/// Few enough for a slow metastore to answer in time.
constexpr std::size_t names_per_call = 100;
/// However short the trigger's interval.
constexpr Duration rest = 1s;

}  // namespace

void Announcer::advance(const Ledger& ledger, SteadyTime now, bool is_ending, Effects& effects) {
  if (under_way_ || !retry_.is_due(now) || (now < rests_until_ && !is_ending)) return;
  std::vector<std::string> names;
  for (const auto& [name, epoch] : ledger.state().owed) {
    if (epoch <= ledger.published_epoch() && !refused_.contains(name)) names.push_back(name);
    if (names.size() == names_per_call) break;
  }
  for (const auto& [name, retry] : refused_) {
    if (names.size() < names_per_call && retry.is_due(now)) names.push_back(name);
  }
  if (names.empty() && has_succeeded_) return;
  if (!names.empty() && names.size() < names_per_call) rests_until_ = now + rest;
  under_way_ = names;
  effects.emplace_back(Announce{.names = std::move(names), .is_first = !has_succeeded_});
}

void Announcer::on_announced(const Result<Refusals>& outcome, Ledger& ledger, SteadyTime now) {
  retry_.note(outcome, now);
  has_succeeded_ = has_succeeded_ || outcome;
  std::vector<std::string> names = *std::exchange(under_way_, std::nullopt);
  if (!outcome) return;
  for (const auto& [name, reason] : *outcome) refused_[name].note(Result<>(fail(Cure::retry, "{}", reason)), now);
  std::erase_if(names, [&](const std::string& name) { return outcome->contains(name); });
  for (const std::string& name : names) refused_.erase(name);
  ledger.note_announced(names);
}

const std::string& Announcer::fault() const {
  return (retry_.fault().empty() && !refused_.empty() ? refused_.begin()->second : retry_).fault();
}

}  // namespace penstock::coordinator
