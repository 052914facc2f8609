#include "tests/simulation/network.hpp"

#include <algorithm>

namespace penstock::simulation {

void Network::dial(Node& from, Node& to) {
  PeerId& peer = latest_[{from.name(), to.name()}];
  if (!from.is_running() || !to.is_running() || (peer != 0 && connections_.at(peer)[0].is_open)) return;
  peer = std::ssize(connections_) + 1;
  connections_[peer] = {End{&from}, End{&to}};
  to.on_connected(peer);
  from.on_connected(peer);
}

void Network::send(const Node& from, PeerId peer, const Message& message) {
  auto& ends = connections_.at(peer);
  End& end = ends[ends[0].node == &from ? 1 : 0];
  if (!ends[0].is_open || !ends[1].is_open) return;
  if (world_.fault(40)) {
    // It is sent once a connection, and TCP loses nothing without ending that.
    if (std::holds_alternative<Join>(message)) cut(peer);
    return;
  }
  for (int copies = world_.fault(20) ? 2 : 1; copies > 0; --copies) {
    end.node->after(world_.latency(), [&end, peer, message] {
      if (end.is_open) end.node->on_message(peer, message);
    });
  }
}

void Network::cut(PeerId peer) {
  for (End& end : connections_.at(peer)) close_end(peer, end);
}

void Network::close_end(PeerId peer, End& end) {
  if (!end.is_open) return;
  end.node->after(world_.latency(), [&end, peer] {
    if (std::exchange(end.is_open, false)) end.node->on_disconnected(peer);
  });
}

void Network::cut_all(const Node& node) {
  for (const auto& [peer, ends] : connections_) {
    if (std::ranges::contains(ends, &node, &End::node)) cut(peer);
  }
}

void Network::forget(const Node& node) {
  for (auto& [peer, ends] : connections_) {
    if (!std::ranges::contains(ends, &node, &End::node)) continue;
    for (End& end : ends) end.node == &node ? void(end.is_open = false) : close_end(peer, end);
  }
}

}  // namespace penstock::simulation
