#include "deploy/cli/console/client.hpp"

#include <algorithm>
#include <ranges>

#include "common/base/units.hpp"
#include "deploy/cli/console/interruption.hpp"

namespace penstock::console {

Client::Client(const std::set<std::string>& addresses, Keys keys)
    : given_(addresses), actor_(system_, std::move(keys)) {
  actor_.start(*this, 1h);
  actor_.keep_connected(addresses);
}

Result<Answer> Client::ask(Request request, Duration patience) {
  std::unique_lock lock(mutex_);
  request.id = ++last_id_;
  answer_.reset();
  // A leader of a new term has forgotten the request.
  std::optional<std::pair<PeerId, Term>> asked;
  // From a leader that is stopping. Its successor is asked.
  std::optional<Error> refusal;
  for (const SteadyTime deadline = steady_now() + patience;; changed_.wait_for(lock, 50ms)) {
    if (answer_) {
      refusal = answer_->reply.refusal;
      if (!refusal) return *answer_;
      if (refusal->cure != Cure::retry) return std::unexpected(*refusal);
      answer_.reset();
    }
    TRY(check_interruption());
    TRY(check_contacts());
    const std::optional<PeerId> leader = contacts_.leader();
    if (steady_now() > deadline) return std::unexpected(refusal.value_or(explain_silence(patience)));
    if (!leader) continue;
    const std::pair current(*leader, contacts_.all().at(*leader).roster->term);
    if (std::exchange(asked, current) != current) actor_.send(*leader, request);
  }
}

Error Client::explain_silence(Duration patience) const {
  std::string message =
      std::format("{} within {}", contacts_.leader() ? "the leader has not answered" : "no leader was found",
                  show_duration(patience));
  for (const std::string& address : contacts_.addresses()) {
    if (const auto fault = faults_.find(address); fault != faults_.end()) message += "; " + fault->second.message;
  }
  return {Cure::retry, message + "; see the coordinators' logs"};
}

Result<> Client::check_contacts() const {
  const Roster* first = nullptr;
  for (const Contacts::Contact& contact : contacts_.all() | std::views::values) {
    if (!contact.roster || !given_.contains(contact.dialled)) continue;
    if (first == nullptr) first = &*contact.roster;
    if (!first->is_of_same_job(*contact.roster))
      return fail(Cure::fix_input, "the addresses in --join belong to different jobs; name those of one");
  }
  if (!std::ranges::all_of(contacts_.addresses(), [this](const auto& address) { return faults_.contains(address); }))
    return {};
  const Error& worst = std::ranges::max_element(faults_, {}, [](const auto& each) { return each.second.cure; })->second;
  if (worst.cure != Cure::retry) return std::unexpected(worst);
  return fail(Cure::retry, "{}; start a coordinator, or give the address of one with --join", worst.message);
}

void Client::on_connected(PeerId peer, const std::string& dialled) {
  const std::scoped_lock lock(mutex_);
  contacts_.on_connected(peer, dialled);
  faults_.erase(dialled);
}

void Client::on_message(PeerId peer, const Message& message) {
  const std::scoped_lock lock(mutex_);
  if (const auto* roster = std::get_if<Roster>(&message)) {
    contacts_.on_roster(peer, *roster);
    contacts_.choose();
    actor_.keep_connected(contacts_.addresses());
  } else if (const auto* reply = std::get_if<Reply>(&message);
             reply != nullptr && reply->id == last_id_ && reply->report) {
    const Contacts::Contact& contact = contacts_.all().at(peer);
    answer_ = {.reply = *reply, .leader = *contact.roster, .host = Address::parse(contact.dialled)->host};
  }
  changed_.notify_all();
}

void Client::on_disconnected(PeerId peer) {
  const std::scoped_lock lock(mutex_);
  contacts_.on_disconnected(peer);
}

void Client::on_dial_failed(const std::string& dialled, const Error& reason) {
  const std::scoped_lock lock(mutex_);
  faults_[dialled] = reason;
  changed_.notify_all();
}

}  // namespace penstock::console
