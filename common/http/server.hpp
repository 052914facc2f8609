// A small HTTP server for pages that only read. It has threads of its own, and no authentication.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "common/base/address.hpp"
#include "common/base/utility.hpp"

namespace penstock::http {

struct Page {
  int status = 200;
  std::string text;
};

/// By path. Each is called on any of the server's threads.
using Pages = std::map<std::string, std::function<Page()>>;

class Server : public Pinned {
 public:
  Server(Listener listener, const Pages& pages);
  ~Server() override;

 private:
  class Running;
  std::unique_ptr<Running> running_;
};

}  // namespace penstock::http
