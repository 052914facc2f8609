// The thin layer over CAF: all that the coordinator and the worker know of actors and the network.
#pragma once

#include <memory>
#include <set>
#include <string>

#include "common/actor/keys.hpp"
#include "common/base/address.hpp"
#include "common/base/threads.hpp"
#include "common/base/utility.hpp"
#include "common/model/messages.hpp"

namespace penstock {

/// What an actor does. Its handlers run one at a time, and must not block.
class Behavior : public Pinned {
 public:
  /// The peer holds the cluster's key, and speaks our version. `dialled` is empty if it called us.
  virtual void on_connected(PeerId /*peer*/, const std::string& /*dialled*/) {}
  virtual void on_message(PeerId /*peer*/, const Message& /*message*/) {}
  virtual void on_disconnected(PeerId /*peer*/) {}
  /// Once for each new reason. With `Cure::fix_input`, the peer has other keys or another version.
  virtual void on_dial_failed(const std::string& /*dialled*/, const Error& /*reason*/) {}
  virtual void on_tick() {}
};

/// CAF's threads. It must outlive its actors.
class ActorSystem : public Pinned {
 public:
  ActorSystem();
  ~ActorSystem() override;

 private:
  friend class Actor;
  struct State;
  std::unique_ptr<State> state_;
};

/// A mailbox, and the connections of its owner. Every method may be called from any thread, also after `stop`.
class Actor : public Pinned {
 public:
  Actor(ActorSystem& system, Keys keys);
  ~Actor() override;

  void start(Behavior& behavior, Duration tick);
  /// Returns once no handler runs or will run. Never call it from a handler.
  void stop();

  /// Runs `task` as a handler.
  void post(Task task);

  void accept_from(Listener listener);
  /// Connects to each `HOST:PORT`, and again whenever that connection ends. Hangs up on those that were left out.
  void keep_connected(const std::set<std::string>& addresses);
  /// Does nothing if the peer is gone.
  void send(PeerId peer, const Message& message);
  /// After what was sent. `on_disconnected` follows.
  void disconnect(PeerId peer);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace penstock
