#include "common/actor/channel.hpp"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>
#include <cstring>

#include "common/base/units.hpp"

namespace penstock {
namespace {

using FrameLength = std::uint32_t;

std::unexpected<Error> tls_failure() {
  const unsigned long code = ERR_peek_last_error();
  const int reason = ERR_GET_REASON(code);
  if (reason == SSL_R_CERTIFICATE_VERIFY_FAILED || reason == SSL_R_TLSV1_ALERT_UNKNOWN_CA) {
    return fail(Cure::fix_input, "it has other keys; give every process the same folder with --keys");
  }
  const char* text = ERR_reason_error_string(code);
  return fail(Cure::retry, "it is no Penstock process with our keys (TLS: {})", text != nullptr ? text : "closed");
}

}  // namespace

Channel::Channel(const Keys& keys, Side side) : tls_(SSL_new(keys.tls_context()), SSL_free) {
  SSL_set_bio(tls_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  side == Side::client ? SSL_set_connect_state(tls_.get()) : SSL_set_accept_state(tls_.get());
  SSL_do_handshake(tls_.get());
}

bool Channel::is_open() const { return SSL_is_init_finished(tls_.get()) == 1; }

Result<std::vector<std::string>> Channel::receive(std::string_view bytes) {
  // The error queue belongs to the thread, so another connection's fault would look like this one's.
  ERR_clear_error();
  BIO_write(SSL_get_rbio(tls_.get()), bytes.data(), static_cast<int>(bytes.size()));
  std::array<char, 16_KB> chunk{};
  for (std::size_t size = 0; SSL_read_ex(tls_.get(), chunk.data(), chunk.size(), &size) == 1;) {
    received_.append(chunk.data(), size);
  }
  if (SSL_get_error(tls_.get(), 0) != SSL_ERROR_WANT_READ) return tls_failure();

  std::vector<std::string> frames;
  std::string_view rest = received_;
  for (FrameLength length = 0; rest.size() >= sizeof length; rest.remove_prefix(sizeof length + length)) {
    std::memcpy(&length, rest.data(), sizeof length);
    length = ntohl(length);
    if (length > frame_bytes_max) {
      return fail(Cure::retry, "it sent {}, above the limit of {}", show_size(length), show_size(frame_bytes_max));
    }
    if (rest.size() < sizeof length + length) break;
    frames.emplace_back(rest.substr(sizeof length, length));
  }
  received_.erase(0, received_.size() - rest.size());
  return frames;
}

void Channel::send(std::string_view frame) {
  const FrameLength length = htonl(frame.size());
  std::string bytes(reinterpret_cast<const char*>(&length), sizeof length);
  bytes += frame;
  std::size_t written = 0;
  SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &written);
}

std::string Channel::take_output() {
  BIO* output = SSL_get_wbio(tls_.get());
  std::string bytes(BIO_ctrl_pending(output), '\0');
  BIO_read(output, bytes.data(), static_cast<int>(bytes.size()));
  return bytes;
}

}  // namespace penstock
