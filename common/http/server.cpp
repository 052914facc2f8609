#include "common/http/server.hpp"

#include <httplib.h>

#include <thread>

#include "common/base/threads.hpp"

namespace penstock::http {
namespace {

/// A client that says nothing holds a thread until its time is up. httplib's own pool does not grow in a burst of them.
class Threads final : public httplib::TaskQueue {
 public:
  bool enqueue(std::function<void()> serve) override {
    group_.add([serve = std::move(serve)] {
      serve();
      return Result<>();
    });
    return true;
  }

  void shutdown() override { std::ignore = group_.wait(); }

 private:
  TaskGroup group_{32};
};

}  // namespace

class Server::Running : public httplib::Server {
 public:
  Running(Listener listener, const Pages& pages) {
    new_task_queue = [] { return new Threads(); };
    set_keep_alive_max_count(1);
    set_keep_alive_timeout(2);
    set_read_timeout(2s);
    set_write_timeout(2s);
    set_payload_max_length(0);
    for (const auto& [path, page] : pages) {
      Get(path, [page](const httplib::Request&, httplib::Response& response) {
        const auto [status, text] = page();
        response.status = status;
        response.set_content(text, "text/plain; charset=utf-8");
      });
    }
    svr_sock_ = listener.socket.release();
    thread_ = std::jthread([this] { listen_after_bind(); });
    wait_until_ready();
  }

  ~Running() override { stop(); }

 private:
  std::jthread thread_;
};

Server::Server(Listener listener, const Pages& pages)
    : running_(std::make_unique<Running>(std::move(listener), pages)) {}

Server::~Server() = default;

}  // namespace penstock::http
