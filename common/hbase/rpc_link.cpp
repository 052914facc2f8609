#include "common/hbase/rpc_link.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/delimited_message_util.h>
#include <pwd.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "common/base/big_endian.hpp"
#include "common/base/units.hpp"
#include "common/hbase/socket.hpp"
#include "proto/hbase.pb.h"

namespace penstock::hbase {
namespace {

namespace protobuf = google::protobuf;

/// The magic, version 0, and simple authentication.
constexpr std::string_view preamble("HBas\0P", 6);
/// A refusal may repeat its stack trace for each row.
constexpr std::size_t frame_bytes_max = 64_MB;
constexpr RpcLink::Ticket whole_connection = UINT32_MAX;

std::string user_name() {
  if (const char* name = std::getenv("HADOOP_USER_NAME"); name != nullptr && *name != '\0') return name;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4_KB> texts{};
  getpwuid_r(geteuid(), &entry, texts.data(), texts.size(), &found);
  return found != nullptr ? found->pw_name : "penstock";
}

/// Consumes a message that follows its length.
bool take_message(std::string_view& bytes, RpcLink::Proto& message) {
  protobuf::io::CodedInputStream input(reinterpret_cast<const std::uint8_t*>(bytes.begin()),
                                       static_cast<int>(bytes.size()));
  message.Clear();
  if (!protobuf::util::ParseDelimitedFromCodedStream(&message, &input, nullptr)) return false;
  bytes.remove_prefix(input.CurrentPosition());
  return true;
}

}  // namespace

Result<std::shared_ptr<RpcLink>> RpcLink::open(const Address& address, const std::string& service) {
  static const std::string user = user_name();
  rpc::ConnectionHeader header;
  header.mutable_user()->set_effective_user(user);
  header.set_service(service);
  header.set_cell_block_codec("org.apache.hadoop.hbase.codec.KeyValueCodec");
  std::string greeting = std::string(preamble) + "size" + header.SerializeAsString();
  put_big_endian<std::uint32_t>(&greeting[preamble.size()], header.ByteSizeLong());

  auto link = std::make_shared<RpcLink>();
  link->server_ = "the HBase server " + to_string(address);
  link->socket_ = TRY(open_socket(address));
  TRY(link->write(greeting));
  return link;
}

RpcLink::Ticket RpcLink::send(const std::string& method, const Proto& request, std::string_view cells) {
  last_ticket_ = (last_ticket_ + 1) % INT32_MAX;
  rpc::RequestHeader header;
  header.set_call_id(last_ticket_);
  header.set_method(method);
  header.set_has_body(true);
  if (!cells.empty()) header.mutable_cell_block()->set_length(cells.size());

  std::string frame = "size";
  {
    protobuf::io::StringOutputStream stream(&frame);
    protobuf::util::SerializeDelimitedToZeroCopyStream(header, &stream);
    protobuf::util::SerializeDelimitedToZeroCopyStream(request, &stream);
  }
  put_big_endian<std::uint32_t>(frame.data(), frame.size() - 4 + cells.size());
  if (is_broken()) return last_ticket_;
  if (const Result<> written = write(frame).and_then([&] { return write(cells); }); !written) {
    // A server that refuses us says why before it closes.
    read();
    if (health_) health_ = written;
  }
  return last_ticket_;
}

Result<> RpcLink::write(std::string_view bytes) { return write_all(socket_, bytes, server_); }

void RpcLink::read() {
  if (health_) health_ = read_frames();
}

Result<> RpcLink::read_frames() {
  constexpr std::size_t chunk_bytes = 64_KB;
  while (true) {
    const ssize_t size = recv(socket_.get(), input_.room_for(chunk_bytes), chunk_bytes, MSG_DONTWAIT);
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) return {};
    if (size <= 0) return has_answered_ ? fail(Cure::retry, "{} has closed the connection", server_) : garbled();
    input_.resize(input_.size() + size);

    std::string_view rest = input_.view();
    for (std::string_view frame = rest; const auto length = take_big_endian<std::uint32_t>(frame); frame = rest) {
      if (*length > frame_bytes_max) return garbled();
      if (*length > frame.size()) break;
      TRY(take_frame(frame.substr(0, *length)));
      rest = frame.substr(*length);
    }
    if (rest.size() == input_.size()) continue;
    std::memmove(input_.data(), rest.begin(), rest.size());
    input_.resize(rest.size());
    // That also frees what a large answer took.
    if (input_.empty()) input_.clear();
  }
}

Result<> RpcLink::take_frame(std::string_view frame) {
  rpc::ResponseHeader header;
  if (!take_message(frame, header) || !header.has_call_id()) return garbled();
  has_answered_ = true;
  if (!header.has_exception()) {
    answers_[header.call_id()] = std::string(frame);
    return {};
  }
  const rpc::Exception& exception = header.exception();
  if (exception.detail().contains("Authentication is required")) return fail_for_kerberos(server_);
  if (header.call_id() == whole_connection) return fail_with(exception.class_name(), exception.detail());
  answers_[header.call_id()] = fail_with(exception.class_name(), exception.detail());
  return {};
}

Result<std::string> RpcLink::take_answer(Ticket ticket, Proto& response) {
  const auto found = answers_.extract(ticket);
  if (found.empty()) return std::unexpected(health_.error());
  if (!found.mapped()) return found.mapped();
  std::string_view answer = *found.mapped();
  if (!take_message(answer, response)) return garbled();
  return std::string(answer);
}

Result<std::string> RpcLink::call(const std::string& method, const Proto& request, Proto& response,
                                  const Patience& patience) {
  const Ticket ticket = send(method, request);
  for (const SteadyTime asked_at = steady_now(); !has_answer(ticket); read()) {
    health_ = await_answer(socket(), server_, asked_at, patience);
  }
  return take_answer(ticket, response);
}

std::unexpected<Error> RpcLink::garbled() const {
  return fail(Cure::retry,
              "{} hangs up or answers in another protocol; hbase:// needs the RPC port of a master of HBase "
              "2.3 or later, usually 16000",
              server_);
}

}  // namespace penstock::hbase
