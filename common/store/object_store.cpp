#include "common/store/object_store.hpp"

#include <algorithm>
#include <ranges>

#include "common/base/file.hpp"

namespace penstock {
namespace {

std::string_view name_of(std::string_view key) { return key.substr(key.rfind('/') + 1); }

class ObjectStore final : public Store {
 public:
  ObjectStore(std::shared_ptr<s3::Bucket> bucket, const std::string& prefix, UploadLimits limits)
      : bucket_(std::move(bucket)),
        root_(prefix.empty() ? "" : prefix + '/'),
        uploads_(*bucket_, limits),
        calls_(limits.parallel_calls) {}

  Result<> check_writable(bool /*will_append*/) override { return bucket_->check_access(root_); }
  // As Hadoop marks an empty directory.
  Result<> make_root() override {
    return root_.empty() || TRY(has_directory("")) ? Result<>() : bucket_->put_empty(root_);
  }

  Result<> for_each(std::size_t count, const IndexedCall& call) override { return calls_.for_each(count, call); }
  Result<bool> has_directory(const std::string& path) override {
    return TRY(bucket_->find(root_ + path, [](std::string_view) { return true; })).has_value();
  }
  Result<std::optional<std::int64_t>> length_of(const std::string& path) override {
    return bucket_->length_of(root_ + path);
  }
  Result<std::optional<std::string>> read(const std::string& path) override { return bucket_->read(root_ + path); }

  Result<std::unique_ptr<Upload>> create(const StagedFile& file) override { return uploads_.create(root_ + file.path); }

  Result<> sync(std::span<StagedFile> files) override {
    const Result<> uploaded = uploads_.wait();
    const std::map<std::string, std::string> ids = uploads_.take_ids();
    for (StagedFile& file : files) {
      if (const auto id = ids.find(root_ + file.path); id != ids.end()) file.upload_id = id->second;
    }
    return uploaded;
  }

  std::filesystem::path scratch_directory() const override { return scratch_folder(); }

  Result<std::vector<StagedFile>> find_lost(std::span<const StagedFile> files) override {
    return those_failing(files, [this](const StagedFile& file) -> Result<bool> {
      return !TRY(whole_parts(file)).empty() || TRY(is_published(file));
    });
  }

  Result<std::vector<StagedFile>> list_staged() override {
    std::vector<StagedFile> files;
    for (const auto& [key, id] : TRY(bucket_->list_uploads(root_))) {
      if (key.starts_with(root_))
        files.push_back({.staged_name = std::string(name_of(key)), .path = key.substr(root_.size()), .upload_id = id});
    }
    return files;
  }

  Result<> remove_staged(std::span<const StagedFile> files) override {
    return for_each(files.size(), [&](std::size_t i) {
      return files[i].upload_id.empty() ? Result<>() : bucket_->abort(upload_of(files[i]));
    });
  }

  // No two files share a key, so this needs no conditional write, which not every server has.
  Result<std::vector<StagedFile>> publish(std::span<const StagedFile> files) override {
    return those_failing(files, [this](const StagedFile& file) -> Result<bool> {
      return (!TRY(length_of(file.path)) && TRY(complete(file))) || TRY(is_published(file));
    });
  }

  Result<> replace(std::span<const StagedFile> files) override {
    const auto swept = TRY(those_failing(files, std::bind_front(&ObjectStore::complete, this)));
    if (swept.empty()) return {};
    return fail(Cure::retry, "cannot write '{}{}' on S3: its upload was aborted", root_, swept[0].path);
  }

  Result<std::optional<std::string>> find_published(const NameFilter& matches) override {
    return bucket_->find(root_, [&](std::string_view key) { return !key.ends_with('/') && matches(name_of(key)); });
  }

 private:
  s3::Pending upload_of(const StagedFile& file) const { return {.key = root_ + file.path, .id = file.upload_id}; }
  Result<bool> is_published(const StagedFile& file) { return TRY(length_of(file.path)) == file.bytes; }

  /// Empty unless all of the file is staged.
  Result<std::vector<s3::Part>> whole_parts(const StagedFile& file) {
    std::vector<s3::Part> parts = TRY(bucket_->parts_of(upload_of(file)));
    if (std::ranges::fold_left(parts | std::views::transform(&s3::Part::bytes), 0L, std::plus{}) != file.bytes)
      return {};
    return parts;
  }

  Result<bool> complete(const StagedFile& file) {
    const std::vector<s3::Part> parts = TRY(whole_parts(file));
    return !parts.empty() && TRY(bucket_->complete(upload_of(file), parts));
  }

  Result<std::vector<StagedFile>> those_failing(std::span<const StagedFile> files,
                                                const std::function<Result<bool>(const StagedFile&)>& step) {
    std::vector<char> has_passed(files.size());
    TRY(for_each(files.size(), [&](std::size_t i) -> Result<> {
      has_passed[i] = static_cast<char>(TRY(step(files[i])));
      return {};
    }));
    std::vector<StagedFile> failing;
    for (const auto& [file, passed] : std::views::zip(files, has_passed)) {
      if (passed == 0) failing.push_back(file);
    }
    return failing;
  }

  std::shared_ptr<s3::Bucket> bucket_;
  std::string root_;
  MultipartUploads uploads_;
  TaskGroup calls_;
};

}  // namespace

std::unique_ptr<Store> make_object_store(std::shared_ptr<s3::Bucket> bucket, const std::string& prefix,
                                         UploadLimits limits) {
  return std::make_unique<ObjectStore>(std::move(bucket), prefix, limits);
}

}  // namespace penstock
