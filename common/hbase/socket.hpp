// What both transports do with their sockets.
#pragma once

#include <span>

#include "common/base/address.hpp"
#include "common/hbase/connection.hpp"

namespace penstock::hbase {

/// For a write to make progress, or for the rest of an answer that has begun.
constexpr Duration transfer_timeout = 4s;

Result<Descriptor> open_socket(const Address& address);

/// Whether any has bytes, or has ended, within `wait`.
bool is_readable(std::span<const int> sockets, Duration wait);
/// Waits for that while `patience` lasts. The wait is counted from `asked_at`.
Result<> await_answer(int socket, std::string_view server, SteadyTime asked_at, const Patience& patience);

}  // namespace penstock::hbase
