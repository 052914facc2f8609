// Reads a written file again, for the demo's check. It is here because Arrow stays inside the worker.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "common/base/error.hpp"

namespace penstock::worker {

/// Of a Parquet file whose first column is a BIGINT without nulls.
Result<std::vector<std::int64_t>> read_first_column(const std::filesystem::path& path);

}  // namespace penstock::worker
