// Values as HBase's `Bytes.toBytes` writes them.
#pragma once

#include "worker/batch/printer.hpp"

namespace penstock::worker {

/// For values that are neither nested nor null. Dates and times are a long of epoch milliseconds.
Printer java_printer(const std::shared_ptr<arrow::Array>& array);

}  // namespace penstock::worker
