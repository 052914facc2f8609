#include "tests/simulation/readers.hpp"

#include "common/base/text.hpp"
#include "coordinator/sink/marker.hpp"

namespace penstock::simulation {

using coordinator::Marker;
using coordinator::marker_name;

std::vector<Readers::Row> Readers::rows_of(std::string_view lines) {
  std::vector<Row> rows;
  for (const std::string_view line : split(trim(lines), '\n')) {
    const auto id = split(split(line, '"').at(3), '/');
    rows.emplace_back(*parse_number<int>(id.at(0)), *parse_number<Offset>(id.at(1)));
  }
  return rows;
}

std::string Readers::directory_of(const std::string& path) {
  return StagedFile{.path = path.substr(root.size() + 1)}.directory();
}

void Readers::see(const std::string& path, std::string_view before, std::string_view bytes) {
  world_.trace("store", (before.empty() ? "publishes " : "changes ") + path);
  PROMISE(bytes.ends_with('\n'), "{} is empty or partial", path);
  if (path.ends_with(marker_name)) return see_marker(directory_of(path), bytes);
  PROMISE(bytes.starts_with(before), "{} has lost rows", path);
  for (const auto& [partition, offset] : rows_of(bytes.substr(before.size()))) {
    PROMISE(offset < kafka_.committed(partition), "the record {}/{} is visible and not committed", partition, offset);
    PROMISE(rows_.emplace(partition, offset).second, "the record {}/{} is doubled", partition, offset);
    ++rows_in_[directory_of(path)];
  }
}

void Readers::see_marker(const std::string& directory, std::string_view bytes) {
  const std::int64_t rows = Marker::parse(std::string(bytes), kafka_.state().identity.instance).value().rows;
  PROMISE(announced_.contains(directory), "{} has a marker, and is not in the catalog", directory);
  PROMISE(rows <= rows_in_[directory], "the marker of {} counts rows that are not there", directory);
  PROMISE(rows >= std::exchange(marked_rows_[directory], rows), "the marker of {} has gone back", directory);
}

void Readers::unsee(const std::string& path, std::string_view before, std::string_view bytes) {
  if (path.ends_with(marker_name)) {
    marked_rows_.erase(directory_of(path));
    if (!before.empty()) see_marker(directory_of(path), before);
    return;
  }
  for (const Row& row : rows_of(bytes.substr(before.size())))
    rows_in_[directory_of(path)] -= static_cast<int>(rows_.erase(row));
}

void Readers::learn_of(const std::string& directory) {
  PROMISE(rows_in_[directory] > 0, "{} is announced before it has rows", directory);
  announced_.insert(directory);
}

void Readers::check_hold(int partition, Offset end) const {
  const auto count = std::distance(rows_.lower_bound({partition, 0}), rows_.lower_bound({partition, end}));
  PROMISE(count == end, "partition {} shows {} of its first {} records", partition, count, end);
}

void Readers::check_directories(bool expects_markers) const {
  for (const auto& [directory, rows] : rows_in_) {
    PROMISE(announced_.contains(directory), "{} was never announced", directory);
    const std::int64_t marked = marked_rows_.contains(directory) ? marked_rows_.at(directory) : 0;
    PROMISE(marked == (expects_markers ? rows : 0), "{} has {} rows, and its marker counts {}", directory, rows,
            marked);
  }
}

}  // namespace penstock::simulation
