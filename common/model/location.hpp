// Where a file sink's directory is.
#pragma once

#include <filesystem>
#include <string>
#include <variant>

namespace penstock {

/// A path as Hadoop spells it, in which `hdfs:/warehouse` is `hdfs:///warehouse`.
struct Url {
  /// With no scheme, all of the text is the path.
  static Url parse(std::string_view text);

  /// In lower case.
  std::string scheme;
  std::string authority;
  std::filesystem::path path;
};

/// With no `.`, `..` or final slash.
std::filesystem::path normalized(const std::filesystem::path& path);

struct LocalLocation {
  std::filesystem::path path;
};

struct HdfsLocation {
  /// `hdfs`, `webhdfs` or `swebhdfs`.
  std::string scheme;
  /// A name service or `HOST[:PORT]`. Empty for the one that Hadoop's configuration names.
  std::string authority;
  std::filesystem::path path;
  /// Empty for the host's own certificates.
  std::string ca_file;

  std::string url() const { return scheme + "://" + authority + path.native(); }
};

struct S3Location {
  std::string bucket;
  /// With no slash at either end.
  std::string prefix;
  /// Each is empty where the environment and AWS's own files decide.
  std::string endpoint;
  std::string region;
  std::string ca_file;
};

using Location = std::variant<LocalLocation, HdfsLocation, S3Location>;

}  // namespace penstock
