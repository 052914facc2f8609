#include "coordinator/sink/marker.hpp"

#include <simdjson.h>

#include <algorithm>

#include "common/base/json_text.hpp"

namespace penstock::coordinator {
namespace {

Marker marker_in(simdjson::dom::element json) {
  Marker marker{.job = std::string(json["job"].get_string().value()),
                .instance = std::string(json["instance"].get_string().value()),
                .epoch = json["epoch"],
                .rows = json["rows"],
                .late_rows = json["late_rows"]};
  for (const simdjson::dom::element range : json["offsets"]) {
    const Partition partition{.topic = std::string(range["topic"].get_string().value()),
                              .index = static_cast<std::int32_t>(std::int64_t(range["partition"]))};
    marker.offsets.push_back({.partition = partition, .begin = range["begin"], .end = range["end"]});
  }
  return marker;
}

/// None in a file that is not Penstock's.
std::vector<Marker> markers_in(const std::optional<std::string>& text) try {
  if (!text) return {};
  simdjson::dom::parser parser;
  const simdjson::dom::element json = parser.parse(*text);
  std::vector markers{marker_in(json)};
  if (!json["other_jobs"].is_array()) return markers;
  for (const simdjson::dom::element other : json["other_jobs"]) markers.push_back(marker_in(other));
  return markers;
} catch (const simdjson::simdjson_error&) {
  return {};
}

json::Object to_json(const Marker& marker) {
  std::vector<std::string> ranges;
  for (const Range& range : marker.offsets) {
    ranges.push_back(json::Object()
                         .add("topic", range.partition.topic)
                         .add("partition", range.partition.index)
                         .add("begin", range.begin)
                         .add("end", range.end)
                         .text());
  }
  json::Object object;
  object.add("job", marker.job).add("instance", marker.instance).add("epoch", marker.epoch);
  return object.add("rows", marker.rows).add("late_rows", marker.late_rows).add_json("offsets", json::array(ranges));
}

}  // namespace

std::optional<Marker> Marker::parse(const std::optional<std::string>& text, std::string_view instance) {
  const std::vector<Marker> markers = markers_in(text);
  const auto own = std::ranges::find(markers, instance, &Marker::instance);
  return own == markers.end() ? std::nullopt : std::optional(*own);
}

std::string Marker::text(const std::optional<std::string>& old_text) const {
  std::vector<std::string> others;
  for (const Marker& other : markers_in(old_text)) {
    if (other.instance != instance) others.push_back(to_json(other).text());
  }
  json::Object object = to_json(*this);
  if (!others.empty()) object.add_json("other_jobs", json::array(others));
  return object.text() + '\n';
}

}  // namespace penstock::coordinator
