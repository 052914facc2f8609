#include "common/hbase/gateway_link.hpp"

#include <sys/socket.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TSocket.h>

#include <array>
#include <mutex>

#include "common/base/units.hpp"
#include "common/hbase/socket.hpp"

namespace penstock::hbase {
namespace {

namespace thrift = apache::thrift;
using Buffered = thrift::transport::TBufferBase;

/// The first call does not reach HBase, so a gateway answers it at once.
constexpr Duration greeting_timeout = 1500ms;
constexpr std::int32_t text_bytes_max = 16_MB;
constexpr std::int32_t elements_max = 100'000;

std::shared_ptr<thrift::protocol::TProtocol> protocol_over(Descriptor socket, ThriftTransport transport) {
  static std::once_flag silenced;
  std::call_once(silenced, [] { thrift::GlobalOutput.setOutputFunction([](const char*) {}); });
  const auto plain = std::make_shared<thrift::transport::TSocket>(socket.release());
  std::shared_ptr<Buffered> buffered;
  if (transport.is_framed) {
    buffered = std::make_shared<thrift::transport::TFramedTransport>(plain);
  } else {
    buffered = std::make_shared<thrift::transport::TBufferedTransport>(plain, 4_KB, 64_KB);
  }
  if (transport.is_compact)
    return std::make_shared<thrift::protocol::TCompactProtocolT<Buffered>>(buffered, text_bytes_max, elements_max);
  return std::make_shared<thrift::protocol::TBinaryProtocolT<Buffered>>(buffered, text_bytes_max, elements_max, true,
                                                                        true);
}

}  // namespace

Result<std::unique_ptr<GatewayLink>> GatewayLink::open(const Address& address, ThriftTransport transport,
                                                       const Patience& patience) {
  Descriptor socket = TRY(open_socket(address));
  auto link = std::make_unique<GatewayLink>();
  link->name_ = "the Thrift gateway " + to_string(address);
  link->socket_ = socket.get();
  link->client_.emplace(protocol_over(std::move(socket), transport));
  TRY(link->greet(
      [&](std::string_view what, Duration waited) { return patience(what, waited) && waited < greeting_timeout; }));
  return link;
}

Result<> GatewayLink::greet(const Patience& patience) {
  TRY(run([](Client& client) { client.send_getThriftServerType(); }));
  TRY(await_answer(socket_, name_, steady_now(), patience));
  std::array<char, 4> start{};
  recv(socket_, start.data(), start.size(), MSG_PEEK);
  // SASL's statuses BAD and ERROR, before a short text.
  if ((start[0] == 3 || start[0] == 4) && start[1] == 0) return fail_for_kerberos(name_);
  if (std::string_view(start) == "HTTP") {
    return fail(Cure::fix_input,
                "{} speaks HTTP; name its Thrift port, usually 9090, and run it without hbase.regionserver.thrift.http",
                name_);
  }
  std::int32_t type = 0;
  // An older gateway does not know the call, and says so in the right transport.
  std::ignore = run([&](Client& client) { type = client.recv_getThriftServerType(); });
  if (type == 1)
    return fail(Cure::fix_input, "{} serves the older Thrift interface; start it with: hbase thrift2", name_);
  if (!is_broken_) return {};
  return fail(Cure::retry,
              "{} hangs up or answers in another protocol; thrift:// needs the port of `hbase thrift2`, usually 9090, "
              "and a master takes hbase://",
              name_);
}

Result<> GatewayLink::check_transport(const Address& address, ThriftTransport tried, const Patience& patience) {
  for (const ThriftTransport transport : {ThriftTransport{false, false}, {true, false}, {false, true}, {true, true}}) {
    if (transport == tried) continue;
    const auto link = open(address, transport, patience);
    if (link) {
      return fail(Cure::fix_input,
                  R"({} speaks another transport. In [sink], set: thrift = {{ protocol = "{}", framed = {} }})",
                  (*link)->name(), transport.is_compact ? "compact" : "binary", transport.is_framed);
    }
    if (link.error().cure != Cure::retry) return std::unexpected(link.error());
  }
  return {};
}

Result<> GatewayLink::run(const Step& step) {
  try {
    step(*client_);
    return {};
  } catch (const gateway::TIOError& error) {
    return fail_with("", error.message);
  } catch (const thrift::TApplicationException& error) {
    const bool is_put = std::string_view(error.what()).ends_with("putMultiple");
    return fail(Cure::retry, "{} reports: {}{}", name_, error.what(),
                is_put ? " (max_cell_size in [sink] must not be above its hbase.client.keyvalue.maxsize)" : "");
  } catch (const thrift::TException& error) {
    is_broken_ = true;
    return fail(Cure::retry, "{} has hung up: {}", name_, error.what());
  }
}

Result<> GatewayLink::call(const Step& send, const Step& receive, const Patience& patience) {
  TRY(run(send));
  const Result<> answered = await_answer(socket_, "HBase, behind " + name_ + ',', steady_now(), patience);
  is_broken_ = !answered;
  return answered ? run(receive) : answered;
}

bool GatewayLink::is_usable() const { return !is_broken_ && !is_readable({&socket_, 1}, 0ms); }

}  // namespace penstock::hbase
