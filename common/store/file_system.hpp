// The few calls that a store of directories is made of. Each does one step, and knows nothing of staging.
#pragma once

#include <set>

#include "common/store/store.hpp"

namespace penstock {

/// One thread's own.
class FileSystem : public Pinned {
 public:
  using Path = std::filesystem::path;

  /// Whether something could be written at or below `path`, which need not exist.
  virtual Result<> check_writable(const Path& path, bool will_append) = 0;
  /// Returns the directories whose entries it has changed.
  virtual Result<std::set<Path>> make_directories(const Path& path) = 0;
  /// If it exists, this fails, or else the upload does.
  virtual Result<std::unique_ptr<Upload>> create(const Path& path) = 0;
  /// Returns once every sealed upload, and the entries of these directories, would survive a power cut.
  virtual Result<> sync(const std::set<Path>& directories) = 0;

  /// A local directory for the overflow of whoever writes into `directory`.
  virtual Path scratch_for(const Path& directory) const { return directory; }

  /// Makes the call for each number below `count`, up to the first fault. Where a step is slow, it makes many at once,
  /// and then each may use `make_directories` and the steps below.
  virtual Result<> for_each(std::size_t count, const IndexedCall& call) {
    for (std::size_t i = 0; i < count; ++i) TRY(call(i));
    return {};
  }

  /// Each is empty if it does not exist.
  virtual Result<std::optional<std::int64_t>> length_of(const Path& path) = 0;
  virtual Result<std::optional<std::string>> read(const Path& path) = 0;
  /// Each takes one step, and changes nothing if `from` is missing or `to` exists. `rename` returns false where the
  /// file system cannot promise that, as on NFS.
  virtual Result<bool> rename(const Path& from, const Path& to) = 0;
  virtual Result<> link(const Path& from, const Path& to) = 0;
  /// A rename that takes the place of `to`. Returns false, and changes nothing, if `from` is missing.
  virtual Result<bool> replace(const Path& from, const Path& to) = 0;
  /// Succeeds if it does not exist.
  virtual Result<> remove(const Path& path) = 0;

  /// Which of the next two it has.
  virtual Appending appending() const = 0;
  /// Writes the parts, one after the other, into a new file, and seals that.
  virtual Result<> copy(std::span<const Path> /*parts*/, const Path& /*to*/) { return {}; }
  /// In one step, moves all of `from` to the end of `to`, its neighbour. If it may not, it changes nothing.
  virtual Result<> join(const Path& /*from*/, const Path& /*to*/) { return {}; }

  /// A directory that does not exist is empty.
  virtual Result<std::vector<std::string>> names_in(const Path& directory) = 0;
  /// The path of something below `root`, and not below `except`, whose name matches.
  virtual Result<std::optional<std::string>> find(const Path& root, const Path& except, const NameFilter& matches) = 0;
};

/// A local or mounted one.
std::unique_ptr<FileSystem> make_local_file_system();
/// Its uploads hold up to `upload_bytes` in all.
Result<std::unique_ptr<FileSystem>> make_hdfs_file_system(const HdfsLocation& location, std::size_t upload_bytes);

/// A store that stages in `root/_staging`, and publishes by renaming.
std::unique_ptr<Store> make_directory_store(std::unique_ptr<FileSystem> files, std::filesystem::path root);

}  // namespace penstock
