#include "tests/simulation/destination.hpp"

namespace penstock::simulation {

Job job_with(std::string_view schema, std::string_view sink) {
  constexpr std::string_view text =
      "name = 'job'\n[source]\nbrokers = 'simulated'\ntopics = ['t']\nformat = 'json'\nschema = '{}'\n[sink]\n{}";
  const Result<Job> job = parse_job({.path = "/job.toml", .text = std::format(text, schema, sink)});
  PROMISE(job, "{}", job.error().message);
  return *job;
}

}  // namespace penstock::simulation
