// HDFS as a FileSystem. Each upload streams on a thread of its own while the slot writes on.
#include "common/base/threads.hpp"
#include "common/hdfs/web_hdfs.hpp"
#include "common/store/file_system.hpp"
#include "common/store/pipe.hpp"

namespace penstock {
namespace {

/// More than a slot has open files, since each of those keeps its thread until it is sealed.
constexpr std::size_t parallel_calls = 24;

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
      : hdfs_(std::move(hdfs)), pool_{.bytes_max = upload_bytes} {}

  Result<> check_writable(const Path& path) override {
    const bool exists = TRY(hdfs_->check_writable(path));
    return exists || !path.has_relative_path() ? Result<>() : check_writable(path.parent_path());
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

  Path scratch_for(const Path& /*directory*/) const override {
    const char* folder = std::getenv("TMPDIR");
    return folder != nullptr && *folder != '\0' ? folder : "/var/tmp";
  }

  Result<> for_each(std::size_t count, const std::function<Result<>(std::size_t)>& call) override {
    // A NameNode that is silent must cost one timeout, and not one a file.
    std::atomic<bool> has_failed = false;
    for (std::size_t i = 0; i < count && !has_failed; ++i) {
      calls_.add([&, i] {
        const Result<> outcome = has_failed ? Result<>() : call(i);
        if (!outcome) has_failed = true;
        return outcome;
      });
    }
    return calls_.wait();
  }

  Result<std::optional<std::int64_t>> length_of(const Path& path) override {
    return TRY(hdfs_->look_at(path)).transform([](const hdfs::Entry& entry) { return entry.length; });
  }

  Result<bool> rename(const Path& from, const Path& to) override {
    return hdfs_->rename(from, to).transform([] { return true; });
  }
  Result<> link(const Path& /*from*/, const Path& /*to*/) override { return fail(Cure::retry, "HDFS has no links"); }
  Result<> remove(const Path& path) override { return hdfs_->remove(path); }

  Result<std::vector<std::string>> names_in(const Path& directory) override {
    std::vector<std::string> names;
    for (hdfs::Entry& entry : TRY(hdfs_->list(directory))) names.push_back(std::move(entry.name));
    return names;
  }

  Result<std::optional<std::string>> find(const Path& root, const Path& except,
                                          const std::function<bool(std::string_view)>& matches) override {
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
