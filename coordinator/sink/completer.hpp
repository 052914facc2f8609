// Counts the rows of each time directory, and writes its marker once it is complete.
//
// The book holds only directories whose marker is missing or out of date. For the others the marker is the record, and
// late rows bring them back from it.
#pragma once

#include "common/job/file_sink.hpp"
#include "common/model/directory_book.hpp"
#include "common/model/job_state.hpp"
#include "common/store/store.hpp"
#include "coordinator/sink/marker.hpp"

namespace penstock::coordinator {

class Completer {
 public:
  Completer(Store& store, std::string job_name, const FileSinkSettings& settings)
      : store_(store),
        job_name_(std::move(job_name)),
        directories_(settings.time_directories),
        grace_(settings.grace) {}

  /// For the epoch that follows `state`. Returns, for each file, whether its directory is complete already.
  Result<std::vector<bool>> count(DirectoryBook& book, const JobState& state, std::span<const StagedFile> files,
                                  WallTime now);
  /// All of the state's epochs must be published, and the book stored. What stays due needs another call.
  Result<> complete(DirectoryBook& book, const JobState& state, WallTime watermark);

  Result<> forget_removed(DirectoryBook& book);
  WallTime next_deadline(const DirectoryBook& book) const;

 private:
  using Texts = std::vector<std::optional<std::string>>;

  Result<std::vector<std::string>> forget_removed(DirectoryBook& book, const std::vector<std::string>& directories);
  Result<std::vector<std::string>> those_that(const std::vector<std::string>& directories,
                                              const std::function<Result<bool>(const std::string&)>& test);
  Result<> add_marked_rows(std::span<const std::string> directories, DirectoryBook& book, std::string_view instance);
  Result<> mark(std::vector<std::string> due, DirectoryBook& book, const JobState& state);
  Result<Texts> read_markers(std::span<const std::string> directories);
  Result<> write_markers(std::span<const std::string> directories, const DirectoryBook& book, const JobState& state,
                         std::vector<StagedFile>& staged);
  Marker marker_of(const OpenDirectory& open, const DirectoryBook& book, const JobState& state,
                   const std::optional<Marker>& earlier) const;

  Store& store_;
  std::string job_name_;
  std::optional<TimeDirectories> directories_;
  Duration grace_;
  std::int64_t markers_staged_ = 0;
  /// The last directory that was tried by itself, while they go so.
  std::optional<std::string> tried_alone_;
};

}  // namespace penstock::coordinator
