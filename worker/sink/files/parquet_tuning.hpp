// Chooses Parquet's settings for each column from a sample of the data.
#pragma once

#include <arrow/type_fwd.h>
#include <parquet/properties.h>

#include "common/job/job.hpp"

namespace penstock::worker {

/// A dictionary only where values repeat, and statistics only where a query could use them.
Result<std::shared_ptr<parquet::WriterProperties>> tune_parquet(const arrow::RecordBatch& sample,
                                                                Compression compression);

}  // namespace penstock::worker
