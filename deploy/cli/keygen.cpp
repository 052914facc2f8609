// `penstock keygen`.
#include "common/actor/keys.hpp"
#include "deploy/cli/commands.hpp"
#include "deploy/cli/output.hpp"

namespace penstock::cli {

Result<> keygen(const Arguments& arguments) {
  TRY(Keys::make(arguments.directory));
  print_line("Copy this folder to each host, readable only by the job's user, and name it with --keys.");
  return {};
}

}  // namespace penstock::cli
