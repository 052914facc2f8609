// Turns a batch of the job's input columns into one of the columns that its sink is given.
#pragma once

#include <vector>

#include "common/job/job.hpp"
#include "worker/batch/batch.hpp"

namespace penstock::worker {

class Transform {
 public:
  explicit Transform(const TransformSettings& settings);

  Batch apply(const Batch& input) const;

 private:
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<int> sources_;
};

}  // namespace penstock::worker
