#include "coordinator/sink/appender.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "common/base/log.hpp"
#include "common/base/units.hpp"

namespace penstock::coordinator {
namespace {

/// A file of this size is not small, so it is worth no copy.
constexpr std::int64_t large_bytes = 32_MB;
constexpr std::int64_t copied_per_new_byte_max = 100;
constexpr std::int64_t free_bytes_per_second = 4_MB;
constexpr std::int64_t free_bytes_min = 4_MB;
/// On HDFS each stays a block of its own, and a file may have 10,000.
constexpr std::int64_t joined_pieces_max = 2000;
constexpr std::size_t tails_max = 10'000;

void forget_oldest(Appender::Tails& tails) {
  if (tails.size() <= tails_max) return;
  std::vector<Appender::Tails::iterator> entries;
  for (auto entry = tails.begin(); entry != tails.end(); ++entry) entries.push_back(entry);
  std::ranges::stable_sort(entries, std::greater{}, [](const auto& entry) { return entry->second.epoch; });
  for (const auto& entry : entries | std::views::drop(tails_max)) tails.erase(entry);
}

}  // namespace

Appender::Appender(Store& store, std::int64_t until_bytes, Duration interval)
    : store_(store),
      until_bytes_(until_bytes),
      free_bytes_(std::max(free_bytes_min, interval / 1s * free_bytes_per_second)) {}

Result<> Appender::plan(Tails& tails, std::int64_t epoch, std::span<StagedFile> files,
                        const std::vector<bool>& is_late) {
  TRY(forget_changed(tails, files));
  free_bytes_left_ = free_bytes_;
  std::map<std::string, std::vector<StagedFile>> chains;
  for (std::size_t i = 0; i < files.size(); ++i) {
    StagedFile& file = files[i];
    if (is_late[i] || file.bytes >= std::min(large_bytes, until_bytes_)) continue;
    Tail& tail = tails[file.directory()];
    std::vector<StagedFile>& chain = chains[file.directory()];
    if (tail.path.empty() || !extend(tail, file, chain)) {
      tail = {.path = file.path};
      chain.clear();
    }
    chain.push_back(file);
    tail = {.path = tail.path, .bytes = tail.bytes + file.bytes, .pieces = tail.pieces + 1, .epoch = epoch};
    if (tail.bytes >= until_bytes_) tails.erase(file.directory());
  }
  forget_oldest(tails);
  return store_.sync({});
}

Result<> Appender::forget_changed(Tails& tails, std::span<const StagedFile> files) {
  std::vector<Tail*> known;
  for (const std::string& directory :
       files | std::views::transform(&StagedFile::directory) | std::ranges::to<std::set>()) {
    if (const auto found = tails.find(directory); found != tails.end()) known.push_back(&found->second);
  }
  return store_.for_each(known.size(), [&](std::size_t i) -> Result<> {
    if (TRY(store_.length_of(known[i]->path)) != known[i]->bytes) known[i]->path.clear();
    return {};
  });
}

bool Appender::extend(const Tail& tail, StagedFile& file, std::span<const StagedFile> earlier) {
  if (store_.appending() == Appending::by_join) {
    // WebHDFS splits the name of what it joins at commas.
    if (tail.pieces >= joined_pieces_max || file.path.contains(',')) return false;
  } else if (tail.bytes > file.bytes * copied_per_new_byte_max) {
    if (tail.bytes > free_bytes_left_) return false;
    free_bytes_left_ -= tail.bytes;
  }
  StagedFile extension = file;
  extension.extends = tail.path;
  extension.extends_bytes = tail.bytes;
  if (const Result<> staged = store_.stage_extension(extension, earlier); !staged) {
    log::warning("a new file follows '{}', which cannot be extended: {}", tail.path, staged.error().message);
    return false;
  }
  file = std::move(extension);
  return true;
}

}  // namespace penstock::coordinator
