// Frames over mutual TLS, as a function of bytes in and bytes out. It has no socket, so it can neither block nor spin.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/actor/keys.hpp"

struct ssl_st;

namespace penstock {

class Channel {
 public:
  enum class Side : std::uint8_t { client, server };

  static constexpr std::size_t frame_bytes_max = 64U << 20U;

  Channel(const Keys& keys, Side side);

  /// Whether the peer has proved that it holds the cluster's key.
  bool is_open() const;

  /// Takes bytes from the peer, and returns the frames that they complete. After an error the channel is dead.
  Result<std::vector<std::string>> receive(std::string_view bytes);
  /// Only on an open channel.
  void send(std::string_view frame);
  /// The bytes that must now go to the peer.
  std::string take_output();

 private:
  std::shared_ptr<ssl_st> tls_;
  std::string received_;
};

}  // namespace penstock
