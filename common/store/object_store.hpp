// The store on S3. A staged file is a pending upload to its final key, and publishing completes it, which can succeed
// only once.
#pragma once

#include "common/store/multipart_uploads.hpp"

namespace penstock {

std::unique_ptr<Store> make_object_store(std::shared_ptr<s3::Bucket> bucket, const std::string& prefix,
                                         UploadLimits limits);

}  // namespace penstock
