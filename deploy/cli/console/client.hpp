// The console's way to the leader's admin actor, from any coordinator's address. Calls block.
#pragma once

#include <condition_variable>
#include <mutex>

#include "common/actor/actor.hpp"
#include "common/actor/contacts.hpp"

namespace penstock::console {

struct Answer {
  /// It has a report.
  Reply reply;
  Roster leader;
  /// By which the leader was reached.
  std::string host;

  const JobReport& report() const { return *reply.report; }
};

class Client final : public Behavior {
 public:
  Client(const std::set<std::string>& addresses, Keys keys);
  ~Client() override { actor_.stop(); }

  /// Waits out an election, but fails at once if no coordinator is there.
  Result<Answer> ask(Request request, Duration patience);

 private:
  void on_connected(PeerId peer, const std::string& dialled) override;
  void on_message(PeerId peer, const Message& message) override;
  void on_disconnected(PeerId peer) override;
  void on_dial_failed(const std::string& dialled, const Error& reason) override;

  Result<> check_contacts() const;
  Error explain_silence(Duration patience) const;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::set<std::string> given_;
  Contacts contacts_{given_};
  /// Of the addresses that are not connected.
  std::map<std::string, Error> faults_;
  std::int64_t last_id_ = 0;
  std::optional<Answer> answer_;

  ActorSystem system_;
  Actor actor_;
};

}  // namespace penstock::console
