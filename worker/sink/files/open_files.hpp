// The files of one attempt: at most one open in each directory, within a limit on their memory.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "common/store/store.hpp"
#include "worker/sink/files/encoding.hpp"
#include "worker/sink/files/router.hpp"
#include "worker/sink/files/upload_stream.hpp"

namespace penstock::worker {

class OpenFiles : public Pinned {
 public:
  /// Files are numbered on from `first`.
  OpenFiles(Store& store, Encoding& encoding, const Router& router, FileStem first, std::size_t memory_bytes)
      : store_(store), encoding_(encoding), router_(router), next_(std::move(first)), memory_bytes_(memory_bytes) {}
  ~OpenFiles() override;

  bool is_open(DirectoryId directory) const { return open_.contains(directory); }
  /// Whether one more file fits. For that it may close one that is large and no longer in use.
  Result<bool> make_room();

  /// Opens a file if the directory has none, and the next one when that is full.
  Result<> write(DirectoryId directory, std::shared_ptr<arrow::RecordBatch> rows);
  /// Call once a batch, so that it can tell which files are no longer in use.
  void tick() { ++batches_; }

  Result<> close(DirectoryId directory);
  Result<> close_all();
  /// Makes every file durable.
  Result<std::vector<StagedFile>> finish();
  /// Deletes every file.
  void abandon();

 private:
  struct File {
    /// In `staged_`.
    std::size_t index = 0;
    std::shared_ptr<UploadStream> stream;
    std::unique_ptr<Encoder> encoder;
    std::int64_t used_at = 0;
  };

  Result<File*> open(DirectoryId directory);
  void abort_open_files();
  Result<> limit_memory();
  std::size_t memory_in_use() const;
  bool is_idle(const File& file) const;

  Store& store_;
  Encoding& encoding_;
  const Router& router_;
  FileStem next_;
  std::size_t memory_bytes_;
  std::map<DirectoryId, File> open_;
  /// Every file that was begun.
  std::vector<StagedFile> staged_;
  std::int64_t batches_ = 0;
};

}  // namespace penstock::worker
