// One socket that speaks HBase's RPC framing, with simple authentication. Calls are pipelined, and answered in any
// order.
#pragma once

#include <google/protobuf/message_lite.h>

#include <map>

#include "common/base/buffer.hpp"
#include "common/hbase/connection.hpp"

namespace penstock::hbase {

class RpcLink : public Pinned {
 public:
  using Proto = google::protobuf::MessageLite;
  using Ticket = std::uint32_t;

  static Result<std::shared_ptr<RpcLink>> open(const Address& address, const std::string& service);

  /// A fault comes back as the call's answer.
  Ticket send(const std::string& method, const Proto& request, std::string_view cells = {});
  /// Takes in what has arrived, without waiting.
  void read();
  bool has_answer(Ticket ticket) const { return is_broken() || answers_.contains(ticket); }
  /// Fills `response`, and gives the cell block.
  Result<std::string> take_answer(Ticket ticket, Proto& response);

  /// All of that in one.
  Result<std::string> call(const std::string& method, const Proto& request, Proto& response, const Patience& patience);

  bool is_broken() const { return !health_; }
  int socket() const { return socket_.get(); }

 private:
  Result<> write(std::string_view bytes);
  Result<> read_frames();
  Result<> take_frame(std::string_view frame);
  std::unexpected<Error> garbled() const;

  std::string server_;
  Descriptor socket_;
  Result<> health_;
  bool has_answered_ = false;
  Ticket last_ticket_ = 0;
  Bytes input_;
  /// Each is a body and its cell block.
  std::map<Ticket, Result<std::string>> answers_;
};

}  // namespace penstock::hbase
