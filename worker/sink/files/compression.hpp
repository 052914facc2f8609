// What each `compression` setting means to Arrow and to a file's name.
#pragma once

#include <arrow/util/compression.h>

#include <array>
#include <string_view>
#include <utility>

#include "common/job/job.hpp"

namespace penstock::worker {

struct Codec {
  arrow::Compression::type type;
  int level;
  /// Between a file's stem and `.parquet` or `.orc`, as Spark names them.
  std::string_view infix;
  std::string_view line_suffix;
};

inline Codec codec_of(Compression compression) {
  // Arrow's default for gzip is its slowest level.
  constexpr std::array codecs{
      Codec{arrow::Compression::UNCOMPRESSED, arrow::util::kUseDefaultCompressionLevel, "", ""},
      Codec{arrow::Compression::SNAPPY, arrow::util::kUseDefaultCompressionLevel, ".snappy", ""},
      Codec{arrow::Compression::GZIP, 3, ".gz", ".gz"}, Codec{arrow::Compression::ZSTD, 1, ".zstd", ".zst"}};
  return codecs.at(std::to_underlying(compression));
}

}  // namespace penstock::worker
