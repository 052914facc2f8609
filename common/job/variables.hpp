// `${NAME}` and `${file:PATH}` in a job file's strings.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "common/base/error.hpp"

namespace penstock {

/// `$${` stands for `${`. With `are_secret`, the log hides the values from then on.
Result<std::string> resolve_variables(std::string_view text, const std::filesystem::path& folder, bool are_secret);

}  // namespace penstock
