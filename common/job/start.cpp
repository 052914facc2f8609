#include "common/job/start.hpp"

#include "common/base/text.hpp"

namespace penstock {

Result<Start> parse_start(std::string_view text, std::optional<Zone> zone) {
  if (lower_case(text) == "earliest") return Edge::earliest;
  if (lower_case(text) == "latest") return Edge::latest;
  const auto time = parse_iso_time(text);
  if (!time) {
    return fail(Cure::fix_input, R"(expected "earliest", "latest" or a time such as "2026-01-31T08:00:00Z", not '{}')",
                excerpt(text));
  }
  const auto instant = to_instant(*time, zone);
  if (!instant) {
    return fail(Cure::fix_input, "the time '{}' has no zone: add Z or an offset, or set timezone in [source]", text);
  }
  // Kafka reads a negative time as one of the edges.
  return std::max(WallTime{}, std::chrono::ceil<Duration>(*instant));
}

}  // namespace penstock
