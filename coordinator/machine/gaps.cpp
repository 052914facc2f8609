#include "coordinator/machine/gaps.hpp"

#include <ranges>

#include "common/base/text.hpp"

namespace penstock::coordinator {
namespace {

Result<> stop_for(std::vector<std::string> causes) {
  if (causes.empty()) return {};
  if (constexpr std::size_t shown = 5; causes.size() > shown + 1) {
    causes[shown] = std::format("and {} more", causes.size() - shown);
    causes.resize(shown + 1);
  }
  return fail(Cure::person,
              "{}. To go on with what Kafka holds now, and record the gap, run: penstock offsets JOB accept-gap",
              join(causes, "; "));
}

}  // namespace

std::map<std::string, std::string> replaced_topics(const TopicIds& known, const Survey& survey) {
  std::map<std::string, std::string> replaced;
  for (const auto& [topic, id] : survey.topic_ids) {
    const auto old = known.find(topic);
    if (old == known.end() || old->second == id) continue;
    replaced[topic] =
        std::format("the topic '{}' was deleted{}, perhaps with records that were not read{}", topic,
                    id.empty() ? "" : " and re-created",
                    id.empty() ? " (if source.topics lists it, also create it again or take it out)" : "");
  }
  return replaced;
}

std::vector<Gap> find_gaps(const Positions& positions, const Survey& survey) {
  std::vector<Gap> gaps;
  for (const auto& [partition, bounds] : survey.bounds) {
    const auto position = positions.find(partition);
    if (position == positions.end()) continue;
    const Offset next = position->second.offset;
    if (next < bounds.earliest) {
      gaps.emplace_back(partition, bounds.earliest,
                        std::format("offsets {}-{} of {} expired before they were read", next, bounds.earliest - 1,
                                    to_string(partition)));
    } else if (next > bounds.end) {
      gaps.emplace_back(partition, bounds.end,
                        std::format("{} was truncated: it ends at offset {}, and this job had read up to {}",
                                    to_string(partition), bounds.end, next));
    }
  }
  return gaps;
}

Result<> check_topics(const TopicIds& known, const Survey& survey) {
  return stop_for(replaced_topics(known, survey) | std::views::values | std::ranges::to<std::vector>());
}

Result<> check_positions(const Positions& positions, const Survey& survey) {
  return stop_for(find_gaps(positions, survey) | std::views::transform(&Gap::cause) | std::ranges::to<std::vector>());
}

}  // namespace penstock::coordinator
