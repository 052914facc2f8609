#include "common/hbase/socket.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

namespace penstock::hbase {

Result<Descriptor> open_socket(const Address& address) {
  Descriptor socket = TRY(connect_to(address));
  const int on = 1;
  const timeval timeout{.tv_sec = transfer_timeout / 1s};
  setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO})
    setsockopt(socket.get(), SOL_SOCKET, option, &timeout, sizeof timeout);
  return socket;
}

bool is_readable(std::span<const int> sockets, Duration wait) {
  std::vector<pollfd> watched;
  for (const int socket : sockets) watched.push_back({.fd = socket, .events = POLLIN});
  return poll(watched.data(), watched.size(), static_cast<int>(wait.count())) > 0;
}

Result<> await_answer(int socket, std::string_view server, SteadyTime asked_at, const Patience& patience) {
  while (!is_readable({&socket, 1}, 100ms)) {
    const std::string what = std::format("{} does not answer", server);
    if (!patience(what, steady_now() - asked_at)) return fail(Cure::retry, "{}", what);
  }
  return {};
}

}  // namespace penstock::hbase
