#include "common/store/multipart_uploads.hpp"

#include <ext/stdio_filebuf.h>

#include <atomic>
#include <spanstream>

#include "common/base/file.hpp"

namespace penstock {
namespace {

class FileStream final : public std::iostream {
 public:
  explicit FileStream(Descriptor file) : std::iostream(nullptr), buffer_(file.release(), in | out, 64_KB) {
    rdbuf(&buffer_);
  }

 private:
  __gnu_cxx::stdio_filebuf<char> buffer_;
};

}  // namespace

/// What the parts of one upload share.
struct MultipartUploads::Shared {
  /// The first part to be sent begins the upload.
  Result<s3::Pending> pending(s3::Bucket& bucket) {
    const std::scoped_lock lock(begin_mutex);
    if (!begun) begun = bucket.begin_upload(key);
    return *begun;
  }

  void break_off(const Error& reason) {
    std::call_once(broken, [&] {
      fault = reason;
      is_broken = true;
    });
  }

  std::string key;
  std::mutex begin_mutex{};
  std::optional<Result<s3::Pending>> begun{};
  std::once_flag broken{};
  std::atomic<bool> is_broken = false;
  /// Set before `is_broken`.
  Error fault{};
};

class MultipartUploads::Stream final : public Upload {
 public:
  Stream(MultipartUploads& owner, std::shared_ptr<Shared> shared) : owner_(owner), shared_(std::move(shared)) {}

  ~Stream() override {
    if (!is_sealed_) shared_->break_off({.message = "the upload was abandoned"});
    if (memory_) owner_.give_back(std::move(memory_), false);
  }

  Result<> write(std::string_view bytes) override {
    while (!bytes.empty()) {
      if (shared_->is_broken) return std::unexpected(shared_->fault);
      const std::string_view piece = bytes.substr(0, owner_.limits_.part_bytes - part_.bytes);
      TRY(add_to_part(piece));
      bytes.remove_prefix(piece.size());
      if (std::cmp_equal(part_.bytes, owner_.limits_.part_bytes)) send();
    }
    return {};
  }

  void seal() override {
    is_sealed_ = true;
    if (part_.bytes > 0) send();
  }

 private:
  Result<> add_to_part(std::string_view bytes) {
    if (part_.bytes == 0) {
      // Most files have one small part. If those waited too, few would go at once.
      memory_ = owner_.take_memory(part_.number > 1);
      if (!memory_) file_ = TRY(open_scratch_file(scratch_folder()));
    }
    if (memory_) {
      bytes.copy(memory_.get() + part_.bytes, bytes.size());
    } else {
      TRY(write_all(file_, bytes, scratch_folder()));
    }
    part_.bytes += std::ssize(bytes);
    return {};
  }

  std::shared_ptr<std::iostream> take_body() {
    if (memory_) return std::make_shared<std::spanstream>(std::span(memory_.get(), part_.bytes));
    ::lseek(file_.get(), 0, SEEK_SET);
    return std::make_shared<FileStream>(std::exchange(file_, {}));
  }

  void send() {
    std::shared_ptr<std::iostream> body = take_body();
    if (memory_) owner_.note_sending();
    owner_.calls_.add([&owner = owner_, shared = shared_, part = part_, body = std::move(body),
                       memory = std::move(memory_)]() mutable {
      const Result<> sent = [&]() -> Result<> {
        if (shared->is_broken) return std::unexpected(shared->fault);
        const s3::Pending pending = TRY(shared->pending(owner.bucket_));
        return owner.bucket_.upload_part(pending, part, body, [&] { return !shared->is_broken; });
      }();
      if (!sent) shared->break_off(sent.error());
      if (memory) owner.give_back(std::move(memory), true);
      return sent ? sent : std::unexpected(shared->fault);
    });
    part_ = {.number = part_.number + 1};
  }

  MultipartUploads& owner_;
  std::shared_ptr<Shared> shared_;
  /// The one that is being filled. Its bytes are in one of the next two.
  s3::Part part_{.number = 1};
  Memory memory_;
  Descriptor file_;
  bool is_sealed_ = false;
};

std::unique_ptr<Upload> MultipartUploads::create(const std::string& key) {
  return std::make_unique<Stream>(*this, uploads_.emplace_back(std::make_shared<Shared>(key)));
}

std::map<std::string, std::string> MultipartUploads::take_ids() {
  std::map<std::string, std::string> ids;
  for (const auto& upload : std::exchange(uploads_, {})) {
    if (upload->begun && *upload->begun) ids[upload->key] = (*upload->begun)->id;
  }
  return ids;
}

MultipartUploads::Memory MultipartUploads::take_memory(bool may_wait) {
  std::unique_lock lock(mutex_);
  if (free_.empty() && allocated_bytes_ + limits_.part_bytes <= limits_.memory_bytes) {
    allocated_bytes_ += limits_.part_bytes;
    return std::make_unique_for_overwrite<char[]>(limits_.part_bytes);
  }
  was_given_back_.wait(lock, [&] { return !may_wait || !free_.empty() || sending_ == 0; });
  if (free_.empty()) return nullptr;
  Memory memory = std::move(free_.back());
  free_.pop_back();
  return memory;
}

void MultipartUploads::note_sending() {
  const std::scoped_lock lock(mutex_);
  ++sending_;
}

void MultipartUploads::give_back(Memory memory, bool was_sent) {
  const std::scoped_lock lock(mutex_);
  free_.push_back(std::move(memory));
  if (was_sent) --sending_;
  was_given_back_.notify_one();
}

}  // namespace penstock
