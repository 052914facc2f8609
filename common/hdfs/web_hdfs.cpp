#include "common/hdfs/web_hdfs.hpp"

#include <pwd.h>
#include <simdjson.h>
#include <unistd.h>

#include <array>

#include "common/base/text.hpp"
#include "common/hdfs/name_nodes.hpp"

namespace penstock::hdfs {
namespace {

namespace dom = simdjson::dom;

/// A DataNode may take its time to sync a block, or to route around another.
constexpr Duration upload_patience = 90s;
constexpr int unauthorized = 401;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Result<std::string> user_name() {
  if (std::string name = variable("HADOOP_USER_NAME"); !name.empty()) return name;
  std::array<char, 4096> strings{};
  passwd entry{};
  passwd* found = nullptr;
  getpwuid_r(geteuid(), &entry, strings.data(), strings.size(), &found);
  if (found == nullptr) return fail(Cure::fix_input, "this user has no name to give to HDFS; set HADOOP_USER_NAME");
  return found->pw_name;
}

std::string text_at(const simdjson::simdjson_result<dom::element>& json, std::string_view pointer) {
  std::string_view text;
  return json.at_pointer(pointer).get(text) == simdjson::SUCCESS ? std::string(text) : "";
}

std::optional<Entry> entry_of(const simdjson::simdjson_result<dom::element>& status) {
  Entry entry{.name = text_at(status, "/pathSuffix"), .is_directory = text_at(status, "/type") == "DIRECTORY"};
  return status["length"].get(entry.length) == simdjson::SUCCESS ? std::optional(entry) : std::nullopt;
}

}  // namespace

struct WebHdfs::Answer {
  explicit Answer(const http::Response& response)
      : status(response.status),
        json(parser->parse(response.body)),
        exception(text_at(json, "/RemoteException/exception")) {}

  bool is_good() const { return status / 100 == 2; }
  /// A bare 404 may be anyone's.
  bool is_missing() const { return exception == "FileNotFoundException"; }

  int status;
  std::unique_ptr<dom::parser> parser = std::make_unique<dom::parser>();
  simdjson::simdjson_result<dom::element> json;
  std::string exception;
};

Result<std::unique_ptr<WebHdfs>> WebHdfs::open(const HdfsLocation& location) {
  Properties properties;
  if (const std::string folder = variable("HADOOP_CONF_DIR"); !folder.empty())
    properties = TRY(read_configuration(folder));
  std::vector<std::string> name_nodes = TRY(find_name_nodes(location, properties));
  if (!location.ca_file.empty() && ::access(location.ca_file.c_str(), R_OK) != 0)
    return fail(Cure::fix_input, "hdfs.ca_file: {}", fail_errno("read", location.ca_file).error().message);
  std::string user = TRY(user_name());
  return std::make_unique<WebHdfs>(std::move(name_nodes), std::move(user), location.ca_file);
}

Result<WebHdfs::Answer> WebHdfs::call(std::string_view action, std::string_view method, const Path& path,
                                      std::string_view query) {
  std::vector<std::string> faults;
  const std::size_t first = active_;
  for (std::size_t tried = 0; tried < name_nodes_.size(); ++tried) {
    const std::size_t index = (first + tried) % name_nodes_.size();
    const Result<http::Response> response = client_.send(
        {.method = std::string(method),
         .url = std::format("{}/webhdfs/v1{}?op={}&user.name={}", name_nodes_[index],
                            http::url_encoded(path.native(), true), query, http::url_encoded(user_, false))});
    Answer answer(response.value_or(http::Response{}));
    if (response && answer.exception != "StandbyException" && answer.exception != "ObserverRetryOnActiveException") {
      active_ = index;
      return answer;
    }
    faults.push_back(std::format("{}: {}", name_nodes_[index], response ? "it stands by" : response.error().message));
  }
  return fail(Cure::retry, "cannot {} '{}' on HDFS: {}", action, path.native(), join(faults, "; "));
}

std::unexpected<Error> WebHdfs::refusal(std::string_view action, const Path& path, const Answer& answer) const {
  std::string reason = text_at(answer.json, "/RemoteException/message");
  // The rest is a stack trace.
  reason = reason.substr(0, reason.find('\n'));
  if (answer.status == unauthorized) reason = "the cluster demands Kerberos, which Penstock does not speak";
  if (reason.empty())
    reason = std::format("{} answers with status {}, and not as WebHDFS does", name_nodes_[active_], answer.status);
  if (answer.exception == "AccessControlException") reason += "; grant that, or set HADOOP_USER_NAME";
  return fail(Cure::retry, "cannot {} '{}' on HDFS: {}", action, path.native(), reason);
}

Result<bool> WebHdfs::check_writable(const Path& directory) {
  const Answer answer = TRY(call("write below", "GET", directory, "CHECKACCESS&fsaction=-wx"));
  if (answer.is_good() || answer.is_missing()) return answer.is_good();
  Error error = refusal("write below", directory, answer).error();
  if (answer.exception.empty() || answer.exception == "AccessControlException") error.cure = Cure::fix_input;
  return std::unexpected(error);
}

Result<std::optional<Entry>> WebHdfs::look_at(const Path& path) {
  const Answer answer = TRY(call("look at", "GET", path, "GETFILESTATUS"));
  std::optional<Entry> entry = entry_of(answer.json["FileStatus"]);
  if (!entry && !answer.is_missing()) return refusal("look at", path, answer);
  return entry;
}

Result<std::vector<Entry>> WebHdfs::list(const Path& directory) {
  const Answer answer = TRY(call("list", "GET", directory, "LISTSTATUS"));
  if (answer.is_missing()) return {};
  dom::array statuses;
  if (answer.json["FileStatuses"]["FileStatus"].get(statuses) != simdjson::SUCCESS)
    return refusal("list", directory, answer);
  std::vector<Entry> entries;
  for (const dom::element status : statuses) entries.push_back(entry_of(dom::element(status)).value_or(Entry{}));
  return entries;
}

Result<> WebHdfs::make_directories(const Path& path) {
  const Answer answer = TRY(call("create the directory", "PUT", path, "MKDIRS"));
  return answer.is_good() ? Result<>() : refusal("create the directory", path, answer);
}

Result<> WebHdfs::create(const Path& path, http::Request body) {
  const Answer direction =
      TRY(call("create", "PUT", path, "CREATE&overwrite=false&createflag=CREATE,SYNC_BLOCK&noredirect=true"));
  body.method = "PUT";
  body.url = text_at(direction.json, "/Location");
  body.patience = upload_patience;
  if (body.url.empty()) return refusal("create", path, direction);
  const std::string data_node = body.url.substr(0, body.url.find("/webhdfs/"));
  if (name_nodes_[0].starts_with("https:") && !data_node.starts_with("https:"))
    return fail(Cure::retry, "cannot write '{}' on HDFS: the DataNode {} lacks the TLS that its NameNode has",
                path.native(), data_node);
  const Result<http::Response> response = client_.send(body);
  if (!response)
    return fail(Cure::retry, "cannot write '{}' on HDFS: the DataNode {}: {}", path.native(), data_node,
                response.error().message);
  const Answer answer(*response);
  return answer.is_good() ? Result<>() : refusal("write", path, answer);
}

// Without `renameoptions`, every refusal would look like success.
Result<> WebHdfs::rename(const Path& from, const Path& to) {
  const Answer answer = TRY(
      call("publish", "PUT", from, "RENAME&renameoptions=NONE&destination=" + http::url_encoded(to.native(), false)));
  if (answer.is_good() || answer.is_missing() || answer.exception == "FileAlreadyExistsException") return {};
  return refusal("publish", to, answer);
}

Result<> WebHdfs::remove(const Path& path) {
  const Answer answer = TRY(call("remove", "DELETE", path, "DELETE"));
  return answer.is_good() ? Result<>() : refusal("remove", path, answer);
}

}  // namespace penstock::hdfs
