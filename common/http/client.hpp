// HTTP and HTTPS calls, on libcurl. They block. It follows no redirect, and uses no proxy.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/base/error.hpp"
#include "common/base/time.hpp"
#include "common/base/utility.hpp"

namespace penstock::http {

struct Request {
  std::string method = "GET";
  std::string url;
  /// The call fails once the server has been silent for so long.
  Duration patience = 15s;
  /// Fills the buffer with more of the body, and returns how much: 0 at its end, and nothing to break the call off.
  std::function<std::optional<std::size_t>(std::span<char>)> read_body;
  /// Asked at least once a second.
  std::function<bool()> is_abandoned;
};

struct Response {
  int status = 0;
  std::string body;
};

/// Leaves only letters, digits, `-._~` and, in a path, slashes.
std::string url_encoded(std::string_view text, bool is_path);

/// Thread-safe. It keeps its connections open between calls.
class Client : public Pinned {
 public:
  /// Without `ca_file`, servers are checked against the host's certificates.
  explicit Client(std::string ca_file) : ca_file_(std::move(ca_file)) {}

  /// Any status is a response. An error gives only the reason, so the caller says what was tried.
  Result<Response> send(const Request& request);

 private:
  std::string ca_file_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<void>> idle_handles_;
};

}  // namespace penstock::http
