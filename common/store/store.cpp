#include "common/s3/client.hpp"
#include "common/store/file_system.hpp"
#include "common/store/object_store.hpp"

namespace penstock {

Result<std::unique_ptr<Store>> open_store(const Location& location, std::size_t upload_bytes) {
  if (const auto* local = std::get_if<LocalLocation>(&location))
    return make_directory_store(make_local_file_system(), local->path);
  if (const auto* s3 = std::get_if<S3Location>(&location)) {
    std::shared_ptr<s3::Bucket> bucket = TRY(s3::open_bucket(*s3));
    return make_object_store(std::move(bucket), s3->prefix, {.memory_bytes = upload_bytes});
  }
  const auto& hdfs = std::get<HdfsLocation>(location);
  std::unique_ptr<FileSystem> files = TRY(make_hdfs_file_system(hdfs, upload_bytes));
  return make_directory_store(std::move(files), hdfs.path);
}

}  // namespace penstock
