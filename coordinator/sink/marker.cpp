#include "coordinator/sink/marker.hpp"

#include <simdjson.h>

#include "common/base/json_text.hpp"

namespace penstock::coordinator {

std::optional<Marker> Marker::parse(const std::optional<std::string>& text, std::string_view instance) try {
  if (!text) return std::nullopt;
  simdjson::dom::parser parser;
  const simdjson::dom::element json = parser.parse(*text);
  if (std::string_view(json["instance"]) != instance) return std::nullopt;
  Marker marker{.job = std::string(json["job"].get_string().value()),
                .instance = std::string(instance),
                .epoch = json["epoch"],
                .rows = json["rows"],
                .late_rows = json["late_rows"]};
  for (const simdjson::dom::element range : json["offsets"]) {
    const Partition partition{.topic = std::string(range["topic"].get_string().value()),
                              .index = static_cast<std::int32_t>(std::int64_t(range["partition"]))};
    marker.offsets.push_back({.partition = partition, .begin = range["begin"], .end = range["end"]});
  }
  return marker;
} catch (const simdjson::simdjson_error&) {
  return std::nullopt;
}

std::string Marker::text() const {
  std::vector<std::string> ranges;
  for (const Range& range : offsets) {
    ranges.push_back(json::Object()
                         .add("topic", range.partition.topic)
                         .add("partition", range.partition.index)
                         .add("begin", range.begin)
                         .add("end", range.end)
                         .text());
  }
  json::Object object;
  object.add("job", job).add("instance", instance).add("epoch", epoch).add("rows", rows).add("late_rows", late_rows);
  return object.add_json("offsets", json::array(ranges)).text() + '\n';
}

}  // namespace penstock::coordinator
