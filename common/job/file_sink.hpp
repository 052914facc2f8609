// The settings of a sink of files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/base/address.hpp"
#include "common/base/iso_time.hpp"
#include "common/base/time.hpp"
#include "common/job/layout.hpp"
#include "common/job/time_directories.hpp"
#include "common/model/location.hpp"
#include "common/model/schema.hpp"

namespace penstock {

enum class FileFormat : std::uint8_t { parquet, orc, jsonl, csv, hive, text };
enum class Compression : std::uint8_t { none, snappy, gzip, zstd };

inline bool is_lines(FileFormat format) { return format != FileFormat::parquet && format != FileFormat::orc; }

/// Hive's delimited text has one separator for each level of nesting, from `\x01` on.
constexpr int hive_separator_count = 8;

struct MetastoreSettings {
  std::vector<Address> servers;
  /// In lower case, as Hive keeps them.
  std::string database;
  std::string table;
};

struct FileSinkSettings {
  Location location;
  FileFormat format = FileFormat::parquet;
  Compression compression = Compression::none;
  /// Between the fields of `csv` and `hive`.
  char separator = ',';
  bool has_int96_timestamps = false;
  Layout layout;
  std::optional<Zone> zone;
  /// The output columns that go into files: the selected ones, less the partition keys.
  std::vector<int> stored_columns;
  Schema stored;
  /// Of the part of a file's path that `layout` makes.
  std::size_t directory_bytes_max = 2048;
  std::optional<TimeDirectories> time_directories;
  Duration grace = 10min;
  /// 0 where files never grow.
  std::int64_t append_until = 0;
  std::optional<MetastoreSettings> metastore;
};

}  // namespace penstock
