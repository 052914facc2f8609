// Calls of HDFS's web interface, each to whichever NameNode is active. They block. Thread-safe.
#pragma once

#include <atomic>

#include "common/http/client.hpp"
#include "common/model/location.hpp"

namespace penstock::hdfs {

using Path = std::filesystem::path;

struct Entry {
  std::string name;
  bool is_directory = false;
  std::int64_t length = 0;
};

class WebHdfs : public Pinned {
 public:
  /// Reads `HADOOP_CONF_DIR` and `HADOOP_USER_NAME`, and calls nobody.
  static Result<std::unique_ptr<WebHdfs>> open(const HdfsLocation& location);
  WebHdfs(std::vector<std::string> name_nodes, std::string user, const std::string& ca_file)
      : name_nodes_(std::move(name_nodes)), user_(std::move(user)), client_(ca_file) {}

  /// Only here is a refusal `Cure::fix_input`. Returns false if the path does not exist.
  Result<bool> check_writable(const Path& directory);
  Result<std::optional<Entry>> look_at(const Path& path);
  /// Empty if it does not exist.
  Result<std::vector<Entry>> list(const Path& directory);

  Result<> make_directories(const Path& path);
  /// Fails if it exists. Its blocks are synced. If it fails on the way, a shorter file may stay.
  Result<> create(const Path& path, http::Request body);
  /// Changes nothing if `from` is missing or `to` exists.
  Result<> rename(const Path& from, const Path& to);
  Result<> remove(const Path& path);

 private:
  struct Answer;

  Result<Answer> call(std::string_view action, std::string_view method, const Path& path, std::string_view query);
  std::unexpected<Error> refusal(std::string_view action, const Path& path, const Answer& answer) const;

  std::vector<std::string> name_nodes_;
  std::atomic<std::size_t> active_ = 0;
  std::string user_;
  http::Client client_;
};

}  // namespace penstock::hdfs
