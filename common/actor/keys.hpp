// The key that makes a process a member of a cluster: one self-signed certificate, which each side demands of the
// other.
#pragma once

#include <filesystem>
#include <memory>

#include "common/base/error.hpp"

struct ssl_ctx_st;

namespace penstock {

class Keys {
 public:
  /// Reads `cluster.pem` in `folder`, or in this user's own folder if that is empty.
  static Result<Keys> load(std::filesystem::path folder);
  /// Also makes the user's own key if it is missing. A folder that was named may be a typo, so it must have one.
  static Result<Keys> load_or_make(const std::filesystem::path& folder);
  /// Never replaces a key.
  static Result<> make(const std::filesystem::path& folder);

  /// In memory, so later changes to the file do not reach a running process.
  ssl_ctx_st* tls_context() const { return context_.get(); }

 private:
  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace penstock
