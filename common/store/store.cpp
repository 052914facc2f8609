#include "common/store/file_system.hpp"

namespace penstock {

Result<std::unique_ptr<Store>> open_store(const Location& location, std::size_t upload_bytes) {
  if (const auto* local = std::get_if<LocalLocation>(&location))
    return make_directory_store(make_local_file_system(), local->path);
  const auto& hdfs = std::get<HdfsLocation>(location);
  std::unique_ptr<FileSystem> files = TRY(make_hdfs_file_system(hdfs, upload_bytes));
  return make_directory_store(std::move(files), hdfs.path);
}

}  // namespace penstock
