// An actor's connections: a CAF broker that runs a Channel over each socket. It lives on CAF's I/O thread.
//
// CAF's own remoting and TLS module are not used. They bound no message, notice no dead peer, block while connecting,
// and let one failed handshake drop every healthy peer.
#pragma once

#include <caf/io/broker.hpp>

#include <atomic>
#include <functional>
#include <map>

#include "common/actor/actor.hpp"
#include "common/actor/channel.hpp"
#include "common/actor/parcel.hpp"

namespace penstock {

/// An address that we dial. It is the switchboard's while it is open, and otherwise the dialler's.
struct Line {
  std::string address;
  std::atomic<bool> is_open = false;
  std::atomic<bool> has_worked = false;
  /// Why the last connection ended before it was of use.
  std::optional<Error> fault{};
  /// Always the switchboard's.
  PeerId peer = 0;
};

class Switchboard final : public caf::io::broker {
 public:
  using Event = std::move_only_function<void(Behavior&)>;
  /// What others send to a switchboard.
  using Order = Parcel<std::move_only_function<void(Switchboard&)>>;

  Switchboard(caf::actor_config& config, Keys keys, std::function<void(Event)> report);

  caf::behavior make_behavior() override;

  void accept_from(Descriptor socket);
  /// Takes a socket that we dialled.
  void adopt(Descriptor socket, std::shared_ptr<Line> line);
  void send_frame(PeerId peer, std::string_view frame);
  void hang_up(PeerId peer);

 private:
  struct Connection {
    caf::io::connection_handle handle;
    Channel channel;
    std::string remote;
    SteadyTime opened_at;
    SteadyTime heard_at;
    /// Null if the peer called us.
    std::shared_ptr<Line> line;
    bool has_greeted = false;
    bool is_announced = false;
  };

  void open(caf::io::connection_handle handle, std::shared_ptr<Line> line);
  void receive(PeerId peer, std::string_view bytes);
  Result<> deliver(PeerId peer, Connection& connection, std::string_view bytes);
  void write_output(Connection& connection);
  void lose(PeerId peer);
  /// At most once a second, since a stranger decides how often.
  void warn(std::string_view message);
  void check_pulses();

  Keys keys_;
  std::function<void(Event)> report_;
  std::map<PeerId, Connection> connections_;
  /// CAF's handles are descriptor numbers, which the system gives out again.
  std::map<caf::io::connection_handle, PeerId> peers_;
  PeerId last_peer_ = 0;
  SteadyTime warned_at_;
};

}  // namespace penstock

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(penstock::Switchboard::Order)
