// Another process of this program.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/base/error.hpp"
#include "common/base/utility.hpp"

namespace penstock::cli {

/// It never outlives this object, or this process.
class Child : public Pinned {
 public:
  /// Its output goes to `log`.
  Child(std::vector<std::string> arguments, const std::filesystem::path& log);
  ~Child() override;

  pid_t id() const { return id_; }
  /// Sends the signal, waits for the end, and says whether that was a clean one.
  bool end(int signal);

 private:
  pid_t id_;
};

}  // namespace penstock::cli
