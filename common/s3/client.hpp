// A Bucket on the AWS SDK.
#pragma once

#include "common/model/location.hpp"
#include "common/s3/bucket.hpp"

namespace penstock::s3 {

/// Calls nobody. Those who open one location share one client, with its connections and credentials.
Result<std::shared_ptr<Bucket>> open_bucket(const S3Location& location);

}  // namespace penstock::s3
