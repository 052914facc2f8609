#include "coordinator/sink/completer.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "common/base/log.hpp"
#include "common/base/units.hpp"

namespace penstock::coordinator {
namespace {

/// By this much an earlier leader's clock may have been ahead of ours.
constexpr Duration clock_slack = 5min;
constexpr std::size_t open_max = 50'000;
/// Each has an offset for every Kafka partition.
constexpr std::size_t starts_max = 16;

template <class Map>
auto entries_below(Map& map, const std::string& directory) {
  const auto is_below = [&](const auto& entry) { return entry.first.starts_with(directory); };
  const auto first = map.lower_bound(directory);
  return std::ranges::subrange(first, std::find_if_not(first, map.end(), is_below));
}

void keep_bounded(DirectoryBook& book) {
  if (book.open.size() > open_max) {
    std::vector<std::pair<WallTime, std::string>> by_end;
    for (const auto& [directory, open] : book.open) by_end.emplace_back(open.span_end_ms, directory);
    std::ranges::sort(by_end);
    log::warning(
        "more than {} time directories are open, so '{}' and later ones get no {}, or one that counts too few rows",
        show_count(open_max), by_end[open_max].second, marker_name);
    for (const std::string& directory : by_end | std::views::drop(open_max) | std::views::values)
      book.open.erase(directory);
  }
  std::set<std::int64_t> needed;
  for (const OpenDirectory& open : book.open | std::views::values)
    needed.insert(std::prev(book.starts.upper_bound(open.first_epoch))->first);
  std::erase_if(book.starts, [&](const auto& start) { return !needed.contains(start.first); });
  // An earlier start is as true, if less exact.
  if (book.starts.size() > starts_max) book.starts.erase(std::next(book.starts.begin()));
}

}  // namespace

Result<std::vector<bool>> Completer::count(DirectoryBook& book, const JobState& state,
                                           std::span<const StagedFile> files, WallTime now) {
  const auto directory_of = [&](const StagedFile& file) {
    return file.span_end_ms == WallTime() ? "" : directories_->directory_of(file.path);
  };
  std::set<std::string> past;
  for (const StagedFile& file : files) {
    if (!directory_of(file).empty() && file.span_end_ms < now + clock_slack) past.insert(directory_of(file));
  }
  // Only a look, since a marker that cannot be read must not hold the data back.
  const std::vector<std::string> marked =
      TRY(those_that({past.begin(), past.end()}, [this](const std::string& directory) -> Result<bool> {
        return TRY(store_.length_of(directory + std::string(marker_name))).has_value();
      }));

  std::vector<bool> is_late;
  for (const StagedFile& file : files) {
    const std::string directory = directory_of(file);
    is_late.push_back(std::ranges::binary_search(marked, directory));
    if (directory.empty()) continue;
    const OpenDirectory opened{
        .span_end_ms = file.span_end_ms, .first_epoch = state.epoch + 1, .lacks_marked_rows = is_late.back()};
    const auto [open, is_new] = book.open.try_emplace(directory, opened);
    if (is_new) book.starts.try_emplace(opened.first_epoch, state.positions);
    open->second.rows += file.rows;
  }
  keep_bounded(book);
  return is_late;
}

Result<> Completer::complete(DirectoryBook& book, const JobState& state, WallTime watermark) {
  std::vector<std::string> due;
  for (const auto& [directory, open] : book.open) {
    // Whoever sees the marker must find its partitions in the table.
    if (open.span_end_ms + grace_ <= watermark && entries_below(state.owed, directory).empty())
      due.push_back(directory);
  }
  if (due.empty()) return {};
  // After a fault they go one at a time and in turn, so that a directory that cannot be marked holds up no other.
  if (tried_alone_) {
    const auto next = std::ranges::upper_bound(due, *tried_alone_);
    tried_alone_ = next == due.end() ? std::nullopt : std::optional(*next);
    if (tried_alone_) due = {*tried_alone_};
  }
  const Result<> marked = mark(std::move(due), book, state);
  if (!marked && !tried_alone_) tried_alone_ = "";
  return marked;
}

Result<> Completer::mark(std::vector<std::string> due, DirectoryBook& book, const JobState& state) {
  due = TRY(forget_removed(book, due));
  std::vector<std::string> reopened;
  std::erase_if(due, [&](const std::string& directory) {
    if (book.open.at(directory).lacks_marked_rows) reopened.push_back(directory);
    return book.open.at(directory).lacks_marked_rows;
  });
  TRY(add_marked_rows(reopened, book, state.identity.instance));
  std::vector<StagedFile> staged;
  if (const Result<> written = write_markers(due, book, state, staged); !written) {
    // The next sweep takes whatever is left.
    std::ignore = store_.sync(staged);
    std::ignore = store_.remove_staged(staged);
    return written;
  }
  for (const std::string& directory : due) {
    book.open.erase(directory);
    const auto tails = entries_below(book.tails, directory);
    book.tails.erase(tails.begin(), tails.end());
  }
  keep_bounded(book);
  return {};
}

// Their new markers wait until this is stored. Otherwise a repeat would add the late rows twice.
Result<> Completer::add_marked_rows(std::span<const std::string> directories, DirectoryBook& book,
                                    std::string_view instance) {
  const Texts texts = TRY(read_markers(directories));
  for (const auto& [directory, text] : std::views::zip(directories, texts)) {
    OpenDirectory& open = book.open.at(directory);
    open.rows += Marker::parse(text, instance).value_or(Marker{}).rows;
    open.lacks_marked_rows = false;
  }
  return {};
}

// A deposed leader must not put an old marker back. If a newer one comes after its second look, the sweep before that
// has taken what it staged.
Result<> Completer::write_markers(std::span<const std::string> directories, const DirectoryBook& book,
                                  const JobState& state, std::vector<StagedFile>& staged) {
  const Texts texts = TRY(read_markers(directories));
  for (const auto& [directory, old_text] : std::views::zip(directories, texts)) {
    const std::optional<Marker> earlier = Marker::parse(old_text, state.identity.instance);
    // An equal one is written again, since whoever wrote it may have died before its sync.
    if (earlier && earlier->rows > book.open.at(directory).rows) continue;
    const std::string text = marker_of(book.open.at(directory), book, state, earlier).text(old_text);
    const FileStem stem{.job = job_name_,
                        .instance = state.identity.instance,
                        .attempt = {.term = state.term},
                        .number = markers_staged_++};
    staged.push_back(
        {.staged_name = stem.staged_name(), .path = directory + std::string(marker_name), .bytes = std::ssize(text)});
    const std::unique_ptr<Upload> upload = TRY(store_.create(staged.back()));
    TRY(upload->write(text));
    upload->seal();
  }
  if (staged.empty()) return {};
  TRY(store_.sync(staged));
  if (TRY(read_markers(directories)) != texts)
    return fail(Cure::retry, "someone else is writing {} files", marker_name);
  return store_.replace(staged);
}

Marker Completer::marker_of(const OpenDirectory& open, const DirectoryBook& book, const JobState& state,
                            const std::optional<Marker>& earlier) const {
  Marker marker{.job = job_name_, .instance = state.identity.instance, .epoch = state.epoch, .rows = open.rows};
  Positions begins = std::prev(book.starts.upper_bound(open.first_epoch))->second.positions;
  if (earlier) {
    marker.late_rows = open.rows - (earlier->rows - earlier->late_rows);
    for (const Range& range : earlier->offsets) begins[range.partition].offset = range.begin;
  }
  for (const auto& [partition, position] : state.positions) {
    if (begins[partition].offset < position.offset)
      marker.offsets.emplace_back(partition, begins[partition].offset, position.offset);
  }
  return marker;
}

Result<Completer::Texts> Completer::read_markers(std::span<const std::string> directories) {
  Texts texts(directories.size());
  TRY(store_.for_each(texts.size(), [&](std::size_t i) -> Result<> {
    texts[i] = TRY(store_.read(directories[i] + std::string(marker_name)));
    return {};
  }));
  return texts;
}

Result<> Completer::forget_removed(DirectoryBook& book) {
  TRY(forget_removed(book, book.open | std::views::keys | std::ranges::to<std::vector>()));
  return {};
}

// Returns the others.
Result<std::vector<std::string>> Completer::forget_removed(DirectoryBook& book,
                                                           const std::vector<std::string>& directories) {
  std::vector<std::string> present = TRY(those_that(directories, std::bind_front(&Store::has_directory, &store_)));
  for (const std::string& directory : directories) {
    if (!std::ranges::binary_search(present, directory)) book.open.erase(directory);
  }
  return present;
}

Result<std::vector<std::string>> Completer::those_that(const std::vector<std::string>& directories,
                                                       const std::function<Result<bool>(const std::string&)>& test) {
  std::vector<std::string> passed(directories.size());
  TRY(store_.for_each(passed.size(), [&](std::size_t i) -> Result<> {
    if (TRY(test(directories[i]))) passed[i] = directories[i];
    return {};
  }));
  std::erase(passed, "");
  return passed;
}

WallTime Completer::next_deadline(const DirectoryBook& book) const {
  WallTime next = WallTime::max();
  for (const OpenDirectory& open : book.open | std::views::values) next = std::min(next, open.span_end_ms + grace_);
  return next;
}

}  // namespace penstock::coordinator
