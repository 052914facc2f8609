// Finds the web addresses of the NameNodes that a path means, as Hadoop's own client would.
#pragma once

#include <string>
#include <vector>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/model/location.hpp"

namespace penstock::hdfs {

/// Of `core-site.xml` and `hdfs-site.xml` in the folder, with their references to each other resolved.
Result<Properties> read_configuration(const std::filesystem::path& folder);

/// Each as `http://HOST:PORT` or `https://HOST:PORT`.
Result<std::vector<std::string>> find_name_nodes(const HdfsLocation& location, const Properties& properties);
/// By the configuration in `HADOOP_CONF_DIR`, if that is set.
Result<std::vector<std::string>> find_name_nodes(const HdfsLocation& location);
/// The same, with the NameNode or name service that `hdfs:///` leaves out.
Result<HdfsLocation> qualified(HdfsLocation location);

}  // namespace penstock::hdfs
