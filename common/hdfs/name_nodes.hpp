// Finds the web addresses of the NameNodes that a path means, as Hadoop's own client would.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/base/error.hpp"
#include "common/model/location.hpp"

namespace penstock::hdfs {

using Properties = std::map<std::string, std::string>;

/// Of `core-site.xml` and `hdfs-site.xml` in the folder, with their references to each other resolved.
Result<Properties> read_configuration(const std::filesystem::path& folder);

/// Each as `http://HOST:PORT` or `https://HOST:PORT`.
Result<std::vector<std::string>> find_name_nodes(const HdfsLocation& location, const Properties& properties);
/// By the configuration in `HADOOP_CONF_DIR`, if that is set.
Result<std::vector<std::string>> find_name_nodes(const HdfsLocation& location);

}  // namespace penstock::hdfs
