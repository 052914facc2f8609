#include "common/actor/switchboard.hpp"

#include <caf/io/all.hpp>

#include "common/base/log.hpp"
#include "common/base/text.hpp"
#include "common/base/units.hpp"
#include "common/wire/wire.hpp"

namespace penstock {
namespace {

constexpr Duration pulse_interval = 1s;
/// For a handshake, and for the gap between two frames.
constexpr Duration patience = 10s;

using PulseAtom = caf::atom_constant<caf::atom("pulse")>;

/// The first frame each way. Its form is the same in every release.
std::string greeting() { return std::format("protocol version {}", protocol_version); }

Result<> check_greeting(std::string_view frame) {
  if (frame == greeting()) return {};
  return fail(Cure::fix_input, "it speaks {}, and this process {}; run one release everywhere", excerpt(frame),
              greeting());
}

}  // namespace

Switchboard::Switchboard(caf::actor_config& config, Keys keys, std::function<void(Event)> report)
    : broker(config), keys_(std::move(keys)), report_(std::move(report)) {}

caf::behavior Switchboard::make_behavior() {
  check_pulses();
  return {
      [this](const Order& order) { order.open()(*this); },
      [this](const caf::io::new_connection_msg& event) { open(event.handle, nullptr); },
      [this](const caf::io::new_data_msg& event) {
        const auto peer = peers_.find(event.handle);
        if (peer != peers_.end()) receive(peer->second, {event.buf.data(), event.buf.size()});
      },
      [this](const caf::io::connection_closed_msg& event) {
        if (const auto peer = peers_.find(event.handle); peer != peers_.end()) lose(peer->second);
      },
      [](const caf::io::acceptor_closed_msg&) { log::error("the cluster port was closed"); },
      [this](PulseAtom) { check_pulses(); },
  };
}

void Switchboard::accept_from(Descriptor socket) { add_doorman(socket.release()); }

void Switchboard::adopt(Descriptor socket, std::shared_ptr<Line> line) {
  open(add_scribe(socket.release()), std::move(line));
}

void Switchboard::open(caf::io::connection_handle handle, std::shared_ptr<Line> line) {
  const SteadyTime now = steady_now();
  Connection connection{
      .handle = handle,
      .channel = Channel(keys_, line ? Channel::Side::client : Channel::Side::server),
      .remote = line ? line->address : to_string(Address{.host = remote_addr(handle), .port = remote_port(handle)}),
      .opened_at = now,
      .heard_at = now,
      .line = std::move(line)};
  configure_read(handle, caf::io::receive_policy::at_most(16_KB));
  write_output(connection);
  peers_[handle] = ++last_peer_;
  if (connection.line) connection.line->peer = last_peer_;
  connections_.emplace(last_peer_, std::move(connection));
}

void Switchboard::receive(PeerId peer, std::string_view bytes) {
  Connection& connection = connections_.at(peer);
  connection.heard_at = steady_now();
  const Result<> delivered = deliver(peer, connection, bytes);
  write_output(connection);
  if (delivered) return;
  const Error reason{.cure = delivered.error().cure,
                     .message = std::format("refused {}: {}", connection.remote, delivered.error().message)};
  if (connection.line) {
    connection.line->fault = reason;
  } else {
    warn(reason.message);
  }
  hang_up(peer);
}

void Switchboard::lose(PeerId peer) {
  if (const Connection& connection = connections_.at(peer); connection.line && !connection.is_announced) {
    connection.line->fault =
        fail(Cure::retry, "{} takes connections, but does not answer as a Penstock coordinator", connection.remote)
            .error();
  }
  hang_up(peer);
}

void Switchboard::warn(std::string_view message) {
  if (steady_now() - warned_at_ < 1s) return;
  warned_at_ = steady_now();
  log::warning("{}", message);
}

Result<> Switchboard::deliver(PeerId peer, Connection& connection, std::string_view bytes) {
  const std::vector<std::string> frames = TRY(connection.channel.receive(bytes));
  if (connection.channel.is_open() && !std::exchange(connection.has_greeted, true)) connection.channel.send(greeting());
  for (const std::string& frame : frames) {
    if (!connection.is_announced) {
      TRY(check_greeting(frame));
      connection.is_announced = true;
      if (connection.line) connection.line->has_worked = true;
      report_([peer, dialled = connection.line ? connection.line->address : ""](Behavior& behavior) {
        behavior.on_connected(peer, dialled);
      });
    } else if (!frame.empty()) {
      Message message = TRY(wire::decode<Message>(frame));
      report_([peer, message = std::move(message)](Behavior& behavior) { behavior.on_message(peer, message); });
    }
  }
  return {};
}

void Switchboard::send_frame(PeerId peer, std::string_view frame) {
  const auto found = connections_.find(peer);
  if (found == connections_.end() || !found->second.is_announced) return;
  found->second.channel.send(frame);
  write_output(found->second);
}

void Switchboard::write_output(Connection& connection) {
  const std::string bytes = connection.channel.take_output();
  if (bytes.empty()) return;
  write(connection.handle, bytes.size(), bytes.data());
  flush(connection.handle);
}

void Switchboard::hang_up(PeerId peer) {
  const auto node = connections_.extract(peer);
  if (node.empty()) return;
  peers_.erase(node.mapped().handle);
  close(node.mapped().handle);
  if (node.mapped().line) node.mapped().line->is_open = false;
  if (node.mapped().is_announced) report_([peer](Behavior& behavior) { behavior.on_disconnected(peer); });
}

void Switchboard::check_pulses() {
  std::vector<PeerId> silent;
  for (const auto& [peer, connection] : connections_) {
    if (steady_now() - (connection.is_announced ? connection.heard_at : connection.opened_at) > patience) {
      silent.push_back(peer);
    }
    send_frame(peer, "");
  }
  for (const PeerId peer : silent) lose(peer);
  // A broker that has ended keeps its mail, and mail that named it as the sender would keep it alive.
  clock().schedule_message(clock().now() + pulse_interval, caf::strong_actor_ptr(ctrl()),
                           caf::make_mailbox_element(nullptr, caf::make_message_id(), {}, PulseAtom::value));
}

}  // namespace penstock
