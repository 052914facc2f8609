#include "common/base/error.hpp"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "common/base/log.hpp"

namespace penstock {

std::unexpected<Error> fail_errno(std::string_view action, std::string_view subject) {
  return fail(Cure::retry, "cannot {} '{}': {}", action, subject, std::generic_category().message(errno));
}

void invariant_broken(const char* condition, std::source_location where) {
  log::error("bug: {} does not hold at {}:{}", condition, where.file_name(), where.line());
  std::abort();
}

}  // namespace penstock
