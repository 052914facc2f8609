// HDFS as a FileSystem. Each upload streams on a thread of its own while the slot writes on.
#include "common/base/file.hpp"
#include "common/base/threads.hpp"
#include "common/base/units.hpp"
#include "common/hdfs/web_hdfs.hpp"
#include "common/store/file_system.hpp"
#include "common/store/pipe.hpp"

namespace penstock {
namespace {

/// More than a slot has open files, since each of those keeps its thread until it is sealed.
constexpr std::size_t parallel_calls = 24;
/// A stream needs no more, and more would leave the processor's cache.
constexpr std::size_t pool_bytes_max = 4_MB;

class HdfsUpload final : public Upload {
 public:
  HdfsUpload(hdfs::WebHdfs& hdfs, hdfs::Path path, PipePool& pool, TaskGroup& calls)
      : hdfs_(hdfs), path_(std::move(path)), pipe_(std::make_shared<Pipe>(pool)), calls_(calls) {}

  ~HdfsUpload() override {
    if (!is_sealed_) pipe_->break_off({.message = "the upload was abandoned"});
  }

  Result<> write(std::string_view bytes) override {
    start();
    return pipe_->write(bytes);
  }

  void seal() override {
    start();
    is_sealed_ = true;
    pipe_->seal();
  }

 private:
  /// Not before there is something to send: a Parquet file has nothing until its first row group ends.
  void start() {
    if (std::exchange(has_started_, true)) return;
    calls_.add([&hdfs = hdfs_, path = path_, pipe = pipe_] {
      const Result<> created = hdfs.create(path, {.read_body = std::bind_front(&Pipe::read, pipe),
                                                  .is_abandoned = std::bind_front(&Pipe::is_broken, pipe)});
      pipe->break_off(created.error_or(Error{.message = "HDFS ended the upload of '" + path.native() + "' early"}));
      return created;
    });
  }

  hdfs::WebHdfs& hdfs_;
  hdfs::Path path_;
  std::shared_ptr<Pipe> pipe_;
  TaskGroup& calls_;
  bool has_started_ = false;
  bool is_sealed_ = false;
};

class HdfsFileSystem final : public FileSystem {
 public:
  HdfsFileSystem(std::unique_ptr<hdfs::WebHdfs> hdfs, std::size_t upload_bytes)
      : hdfs_(std::move(hdfs)), pool_{.bytes_max = std::min(upload_bytes, pool_bytes_max)} {}

  Result<> check_writable(const Path& path, bool will_append) override {
    const hdfs::Entry entry = hdfs_->look_at(path).value_or(std::nullopt).value_or(hdfs::Entry{.is_directory = true});
    if (!entry.is_directory) return fail(Cure::fix_input, "'{}' on HDFS is a file; name a directory", path.native());
    if (!TRY(hdfs_->check_writable(path)))
      return path.has_relative_path() ? check_writable(path.parent_path(), will_append) : Result<>();
    if (!will_append || !entry.is_encrypted) return {};
    return fail(Cure::fix_input, "HDFS cannot append atomically in an encryption zone; remove append_until");
  }

  // The NameNode has logged a change of names before it answers.
  Result<std::set<Path>> make_directories(const Path& path) override {
    TRY(hdfs_->make_directories(path));
    return {};
  }

  Result<std::unique_ptr<Upload>> create(const Path& path) override {
    return std::make_unique<HdfsUpload>(*hdfs_, path, pool_, calls_);
  }
  Result<> sync(const std::set<Path>& /*directories*/) override { return calls_.wait(); }

  Path scratch_for(const Path& /*directory*/) const override { return scratch_folder(); }
  Result<> for_each(std::size_t count, const IndexedCall& call) override { return calls_.for_each(count, call); }

  Result<std::optional<std::int64_t>> length_of(const Path& path) override {
    return TRY(hdfs_->look_at(path)).transform([](const hdfs::Entry& entry) { return entry.length; });
  }

  Result<std::optional<std::string>> read(const Path& path) override { return hdfs_->read(path); }

  Result<bool> rename(const Path& from, const Path& to) override {
    return hdfs_->rename(from, to, false).transform([](bool) { return true; });
  }
  Result<> link(const Path& /*from*/, const Path& /*to*/) override { return fail(Cure::retry, "HDFS has no links"); }
  Result<bool> replace(const Path& from, const Path& to) override { return hdfs_->rename(from, to, true); }
  Result<> remove(const Path& path) override { return hdfs_->remove(path); }

  // A replaced file would lose its blocks under the queries that are reading it.
  Appending appending() const override { return Appending::by_join; }
  Result<> join(const Path& from, const Path& to) override { return hdfs_->concat(from, to); }

  Result<std::vector<std::string>> names_in(const Path& directory) override {
    std::vector<std::string> names;
    for (hdfs::Entry& entry : TRY(hdfs_->list(directory))) names.push_back(std::move(entry.name));
    return names;
  }

  Result<std::optional<std::string>> find(const Path& root, const Path& except, const NameFilter& matches) override {
    std::mutex mutex;
    std::optional<std::string> found;
    for (std::vector<Path> level{root}, below; !level.empty() && !found; level = std::exchange(below, {})) {
      TRY(for_each(level.size(), [&](std::size_t i) -> Result<> {
        const std::vector<hdfs::Entry> entries = TRY(hdfs_->list(level[i]));
        const std::scoped_lock lock(mutex);
        for (const hdfs::Entry& entry : entries) {
          if (matches(entry.name)) found = level[i] / entry.name;
          // Hive's own hidden directories may be closed to us.
          if (entry.is_directory && !entry.name.starts_with('.') && level[i] / entry.name != except)
            below.push_back(level[i] / entry.name);
        }
        return {};
      }));
    }
    return found;
  }

 private:
  std::unique_ptr<hdfs::WebHdfs> hdfs_;
  PipePool pool_;
  TaskGroup calls_{parallel_calls};
};

}  // namespace

Result<std::unique_ptr<FileSystem>> make_hdfs_file_system(const HdfsLocation& location, std::size_t upload_bytes) {
  std::unique_ptr<hdfs::WebHdfs> hdfs = TRY(hdfs::WebHdfs::open(location));
  return std::make_unique<HdfsFileSystem>(std::move(hdfs), upload_bytes);
}

}  // namespace penstock
