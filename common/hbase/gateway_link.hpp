// One socket to a Thrift2 gateway, which takes one call at a time.
#pragma once

#include "common/hbase/connection.hpp"
#include "proto/THBaseService.h"

namespace penstock::hbase {

class GatewayLink : public Pinned {
 public:
  using Client = gateway::THBaseServiceClient;
  using Step = std::function<void(Client&)>;

  /// Returns once the gateway has shown that it speaks `transport`. Nothing is negotiated, and a mismatch may just
  /// hang.
  static Result<std::unique_ptr<GatewayLink>> open(const Address& address, ThriftTransport transport,
                                                   const Patience& patience);
  /// After `open` has failed: a mistake that names the transport which the gateway does speak, if there is one.
  static Result<> check_transport(const Address& address, ThriftTransport tried, const Patience& patience);

  /// Runs half of a call, and turns its exceptions into faults.
  Result<> run(const Step& step);
  Result<> call(const Step& send, const Step& receive, const Patience& patience);

  /// Between two calls, also after the gateway has closed an idle connection.
  bool is_usable() const;
  int socket() const { return socket_; }
  const std::string& name() const { return name_; }

 private:
  Result<> greet(const Patience& patience);

  std::string name_;
  /// The client owns it.
  int socket_ = -1;
  std::optional<Client> client_;
  bool is_broken_ = false;
};

}  // namespace penstock::hbase
