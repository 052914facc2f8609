#include <regex>

#include "common/base/address.hpp"
#include "common/base/text.hpp"
#include "common/job/sections.hpp"

namespace penstock {
namespace {

/// Appending "" ends the path in a slash, whether or not it did, so that `parent_path` gives one spelling.
std::filesystem::path normalized(const std::filesystem::path& path) {
  return (path / "").lexically_normal().parent_path();
}

Result<Location> read_hdfs(const Setting& sink, std::string scheme, std::string_view rest) {
  const std::size_t slash = std::min(rest.find('/'), rest.size());
  HdfsLocation location{.scheme = std::move(scheme),
                        .authority = std::string(rest.substr(0, slash)),
                        .path = normalized(rest.substr(slash))};
  const Setting path = sink["path"];
  static const std::regex host_and_port(R"(([\w.-]*|\[[0-9a-fA-F:]+\])(:\d+)?)");
  std::smatch parts;
  if (location.authority.size() > 300 || !std::regex_match(location.authority, parts, host_and_port))
    return path.mistake("expected a name service or HOST:PORT after //; the user comes from HADOOP_USER_NAME");
  if (parts[2].matched) TRY(path.located(Address::parse(location.authority)));
  if (!location.path.has_relative_path())
    return path.mistake(
        std::format("expected a directory, as in {}://{}/warehouse/clicks", location.scheme, location.authority));
  if (location.path.native().contains(':')) return path.mistake("HDFS allows no ':' in a directory's name");
  TRY(sink["hdfs"].allow_only({"ca_file"}));
  if (const Setting file = sink["hdfs"]["ca_file"]) location.ca_file = file.folder() / TRY(file.text());
  return location;
}

Result<Location> read_s3(const Setting& sink, std::string_view rest) {
  // Leaves a key room for the directories and the name of a file.
  constexpr std::size_t prefix_bytes_max = 500;
  const std::size_t slash = std::min(rest.find('/'), rest.size());
  S3Location location{.bucket = std::string(rest.substr(0, slash)),
                      .prefix = normalized(rest.substr(slash)).relative_path()};
  if (!is_kafka_name(location.bucket))
    return sink["path"].mistake("expected a bucket's name after //; credentials come from the environment");
  if (location.prefix.size() > prefix_bytes_max)
    return sink["path"].mistake(std::format("expected at most {} bytes after the bucket", prefix_bytes_max));
  const Setting s3 = sink["s3"];
  TRY(s3.allow_only({"endpoint", "region", "ca_file"}));
  if (s3["region"]) location.region = TRY(s3["region"].text());
  if (s3["ca_file"]) location.ca_file = s3.folder() / TRY(s3["ca_file"].text());
  if (const Setting endpoint = s3["endpoint"]) {
    location.endpoint = TRY(endpoint.text());
    if (!location.endpoint.starts_with("https://") && !location.endpoint.starts_with("http://"))
      return endpoint.mistake("expected https://HOST[:PORT] or http://HOST[:PORT]");
  }
  return location;
}

}  // namespace

Result<Location> read_location(const Setting& sink) {
  const Setting setting = sink["path"];
  std::string path = TRY(setting.text());
  if (path.contains('{')) return setting.mistake("a path takes no placeholders; put them in partition_by");
  if (path.starts_with("file:///")) path.erase(0, 7);
  const std::size_t colon = path.find(":/");
  const std::string scheme = colon == std::string::npos ? "" : lower_case(path.substr(0, colon));
  const bool is_hdfs = scheme == "hdfs" || scheme == "webhdfs" || scheme == "swebhdfs";
  const bool is_s3 = scheme == "s3" || scheme == "s3a";
  if (path.empty() || path.contains('\0') || (path.contains("://") && !is_hdfs && !is_s3))
    return setting.mistake(
        "expected a local directory, or one that starts with hdfs://, webhdfs://, swebhdfs://, s3:// or s3a://");
  if (sink["hdfs"] && !is_hdfs) return sink["hdfs"].mistake("this is for a path on HDFS");
  if (sink["s3"] && !is_s3) return sink["s3"].mistake("this is for a path on S3");
  if (is_hdfs || is_s3) {
    // As for Hadoop, hdfs:/warehouse is hdfs:///warehouse.
    const std::string rest = path.substr(colon + (path.substr(colon).starts_with("://") ? 3 : 1));
    return is_s3 ? read_s3(sink, rest) : read_hdfs(sink, scheme, rest);
  }
  if (path.starts_with('~')) return setting.mistake("only a shell knows ~; write ${HOME}");
  return LocalLocation{normalized(setting.folder() / path)};
}

}  // namespace penstock
