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

/// One thread's own. Nothing is touched before the first `create`.
class Store : public Pinned {
 public:
  /// Whether files could be written, as far as that can be told without writing. A refusal is `Cure::fix_input`.
  virtual Result<> check_writable() = 0;
  /// Of a path below the store's own.
  virtual Result<bool> exists(const std::string& path) = 0;

  /// If the name was created before, this fails, or else the next `sync` does.
  virtual Result<std::unique_ptr<Upload>> create(const std::string& staged_name) = 0;
  /// Returns once every sealed upload would survive a power cut.
  virtual Result<> sync() = 0;
  /// A local directory for data that does not fit in memory. It exists once a file was created.
  virtual std::filesystem::path scratch_directory() const = 0;

  /// Those that are neither staged nor published. It judges by length, since a file that merely exists may be a part.
  virtual Result<std::vector<StagedFile>> find_lost(std::span<const StagedFile> files) = 0;
  virtual Result<std::vector<std::string>> staged_names() = 0;
  virtual Result<> remove_staged(std::span<const std::string> staged_names) = 0;

  /// Durable, safe to repeat, and never replaces a file. Returns those that are neither staged nor published whole.
  virtual Result<std::vector<StagedFile>> publish(std::span<const StagedFile> files) = 0;
  /// The path of some published file whose name matches.
  virtual Result<std::optional<std::string>> find_published(const std::function<bool(std::string_view)>& matches) = 0;
};

/// Fails only for this process's own settings, and calls nobody. Uploads that are on their way hold up to
/// `upload_bytes`.
Result<std::unique_ptr<Store>> open_store(const Location& location, std::size_t upload_bytes = 1);

}  // namespace penstock
