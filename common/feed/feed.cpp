#include "common/feed/feed.hpp"

#include <fcntl.h>
#include <zmq_addon.hpp>

#include <thread>

#include "common/base/address.hpp"
#include "common/wire/wire.hpp"

namespace penstock::feed {
namespace {

/// For each watcher.
constexpr int queued_notices_max = 1000;
constexpr std::size_t key_letters = 40;

struct KeyPair {
  KeyPair() { INVARIANT(zmq_curve_keypair(key.data(), secret.data()) == 0); }

  std::string key = std::string(key_letters, ' ');
  std::string secret = key;
};

zmq::socket_t make_socket(zmq::context_t& context, zmq::socket_type type) {
  zmq::socket_t socket(context, type);
  socket.set(zmq::sockopt::linger, 0);
  return socket;
}

/// Answers ZeroMQ's question, in the words of its ZAP protocol, whether a client may come in.
void admit_or_refuse(zmq::socket_t& questions, const std::string& client_key) {
  constexpr std::size_t key_frame = 6;
  constexpr std::size_t key_bytes = 32;
  const zmq::multipart_t question(questions);
  std::string key(key_letters, ' ');
  if (question.size() > key_frame && question[key_frame].size() == key_bytes)
    zmq_z85_encode(key.data(), question[key_frame].data<std::uint8_t>(), key_bytes);
  zmq::multipart_t answer;
  for (const std::string& frame :
       std::vector<std::string>{"1.0", question.peekstr(1), key == client_key ? "200" : "400", "", "", ""})
    answer.addstr(frame);
  answer.send(questions);
}

void guard(zmq::socket_t& questions, const std::string& client_key) {
  while (true) {
    try {
      admit_or_refuse(questions, client_key);
    } catch (const zmq::error_t& error) {
      if (error.num() != EINTR) return;
    }
  }
}

class ZeroMqBroadcaster final : public Broadcaster {
 public:
  explicit ZeroMqBroadcaster(Listener listener) {
    const KeyPair server;
    const KeyPair client;
    ticket_ = {listener.address.port, server.key, client.key, client.secret};
    questions_.bind("inproc://zeromq.zap.01");
    socket_.set(zmq::sockopt::curve_server, true);
    socket_.set(zmq::sockopt::curve_secretkey, server.secret);
    socket_.set(zmq::sockopt::sndhwm, queued_notices_max);
    // A watcher sends only its handshake and its subscription.
    socket_.set(zmq::sockopt::maxmsgsize, std::int64_t{4096});
    ::fcntl(listener.socket.get(), F_SETFL, O_NONBLOCK);
    socket_.set(zmq::sockopt::use_fd, listener.socket.release());
    socket_.bind(std::format("tcp://*:{}", listener.address.port));
    guard_ = std::jthread([this] { guard(questions_, ticket_.client_key); });
  }

  ~ZeroMqBroadcaster() override { context_.shutdown(); }

  const FeedTicket& ticket() const override { return ticket_; }

  void publish(const Notice& notice) override {
    const std::string bytes = wire::encode(notice);
    zmq_send(socket_.handle(), bytes.data(), bytes.size(), ZMQ_DONTWAIT);
  }

 private:
  FeedTicket ticket_;
  zmq::context_t context_;
  zmq::socket_t questions_ = make_socket(context_, zmq::socket_type::rep);
  zmq::socket_t socket_ = make_socket(context_, zmq::socket_type::pub);
  std::jthread guard_;
};

class ZeroMqWatcher final : public Watcher {
 public:
  ZeroMqWatcher(const Address& address, const FeedTicket& ticket) {
    socket_.set(zmq::sockopt::ipv6, address.host.contains(':'));
    socket_.set(zmq::sockopt::curve_serverkey, ticket.server_key);
    socket_.set(zmq::sockopt::curve_publickey, ticket.client_key);
    socket_.set(zmq::sockopt::curve_secretkey, ticket.client_secret);
    socket_.set(zmq::sockopt::subscribe, "");
    socket_.connect("tcp://" + to_string(address));
  }

  std::optional<Notice> next(Duration wait) override {
    socket_.set(zmq::sockopt::rcvtimeo, static_cast<int>(wait.count()));
    zmq::message_t message;
    if (zmq_msg_recv(message.handle(), socket_.handle(), 0) < 0) return std::nullopt;
    Result<Notice> notice = wire::decode<Notice>(message.to_string_view());
    return notice ? std::optional(*std::move(notice)) : std::nullopt;
  }

 private:
  zmq::context_t context_;
  zmq::socket_t socket_ = make_socket(context_, zmq::socket_type::sub);
};

}  // namespace

Result<std::unique_ptr<Broadcaster>> Broadcaster::open(const std::string& host, std::uint16_t port) try {
  Listener listener = TRY(listen_on({.host = host, .port = port}));
  return std::make_unique<ZeroMqBroadcaster>(std::move(listener));
} catch (const zmq::error_t& error) {
  return fail(Cure::retry, "cannot open the feed: {}", error.what());
}

Result<std::unique_ptr<Watcher>> Watcher::open(const std::string& host, const FeedTicket& ticket) try {
  return std::make_unique<ZeroMqWatcher>(Address{.host = host, .port = static_cast<std::uint16_t>(ticket.port)},
                                         ticket);
} catch (const zmq::error_t& error) {
  return fail(Cure::retry, "cannot read the feed on {}: {}", host, error.what());
}

}  // namespace penstock::feed
