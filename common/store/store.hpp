// Where files go. A file is staged out of readers' sight, made durable, and later published in one step.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/error.hpp"
#include "common/base/utility.hpp"
#include "common/model/location.hpp"
#include "common/model/staged_file.hpp"

namespace penstock {

/// A staged file that is being written.
class Upload : public Pinned {
 public:
  virtual Result<> write(std::string_view bytes) = 0;
  /// Starts to make the file durable. `Store::sync` waits for that.
  virtual void seal() = 0;
};

/// How a store makes a published file longer in one step.
enum class Appending : std::uint8_t {
  impossible,
  by_copy,  ///< A longer copy replaces it.
  by_join,  ///< It adopts the blocks of another file.
};

using NameFilter = std::function<bool(std::string_view name)>;
using IndexedCall = std::function<Result<>(std::size_t)>;

/// One thread's own. Paths are relative to the store's own. Nothing is touched before something is written.
class Store : public Pinned {
 public:
  /// Whether files could be written, as far as that can be told without writing. A refusal is `Cure::fix_input`.
  virtual Result<> check_writable(bool will_append) = 0;
  virtual Result<> make_root() = 0;

  /// Makes the call for each number below `count`, up to the first fault. Where a step is slow, it makes many at once,
  /// and then each may use the three calls below.
  virtual Result<> for_each(std::size_t count, const IndexedCall& call) = 0;
  virtual Result<bool> has_directory(const std::string& path) = 0;
  /// Each is empty if the file does not exist.
  virtual Result<std::optional<std::int64_t>> length_of(const std::string& path) = 0;
  virtual Result<std::optional<std::string>> read(const std::string& path) = 0;

  /// It needs the file's `staged_name`, which was never used before, and its `path`.
  virtual Result<std::unique_ptr<Upload>> create(const StagedFile& file) = 0;
  /// Returns once every sealed upload would survive a power cut. Even if it fails, it adds to `files` what the store
  /// needs to find them again.
  virtual Result<> sync(std::span<StagedFile> files) = 0;
  /// A local directory for data that does not fit in memory. It exists once a file was created.
  virtual std::filesystem::path scratch_directory() const = 0;

  virtual Appending appending() const { return Appending::impossible; }
  /// Before its commit, for a staged file that `extends` another. `earlier` are those of its epoch that go to the same
  /// file first. A `sync` must follow.
  virtual Result<> stage_extension(const StagedFile& /*file*/, std::span<const StagedFile> /*earlier*/) { return {}; }

  /// Those that are neither staged nor published. It judges by length, since a file that merely exists may be a part.
  virtual Result<std::vector<StagedFile>> find_lost(std::span<const StagedFile> files) = 0;
  /// All that anyone has staged, with a name that holds its stem, and with what `remove_staged` needs.
  virtual Result<std::vector<StagedFile>> list_staged() = 0;
  virtual Result<> remove_staged(std::span<const StagedFile> files) = 0;

  /// Durable, and safe to repeat. It changes no byte that was published. Returns those that are neither staged nor
  /// published whole.
  virtual Result<std::vector<StagedFile>> publish(std::span<const StagedFile> files) = 0;
  /// For markers: each takes the place of whatever is at its path. Fails if one is not staged.
  virtual Result<> replace(std::span<const StagedFile> files) = 0;
  /// The path of some published file whose name matches.
  virtual Result<std::optional<std::string>> find_published(const NameFilter& matches) = 0;
};

/// Fails only for this process's own settings, and calls nobody. Uploads that are on their way hold up to
/// `upload_bytes`.
Result<std::unique_ptr<Store>> open_store(const Location& location, std::size_t upload_bytes = 1);

}  // namespace penstock
