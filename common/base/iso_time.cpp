#include "common/base/iso_time.hpp"

#include <stdexcept>

namespace penstock {
namespace {

using namespace std::chrono;

/// Consumes text from the front. After any mismatch `ok` stays false.
struct Scanner {
  bool at_digit() const { return !rest.empty() && rest[0] >= '0' && rest[0] <= '9'; }

  bool take(std::string_view any_of) {
    const bool found = !rest.empty() && any_of.contains(rest[0]);
    if (found) rest.remove_prefix(1);
    return found;
  }

  void expect(std::string_view any_of) { ok = take(any_of) && ok; }

  int number(int digits, int most) {
    int value = 0;
    for (; digits > 0 && at_digit(); --digits, rest.remove_prefix(1)) value = (value * 10) + (rest[0] - '0');
    ok = ok && digits == 0 && value <= most;
    return value;
  }

  microseconds time_of_day() {
    microseconds time = hours{number(2, 23)};
    expect(":");
    time += minutes{number(2, 59)};
    if (!take(":")) return time;
    time += seconds{number(2, 59)};
    if (!take(".,")) return time;
    ok = ok && at_digit();
    for (int unit = 100'000; at_digit(); unit /= 10) time += microseconds{number(1, 9) * unit};
    return time;
  }

  seconds utc_offset() {
    if (rest == "UTC") rest = "Z";
    if (take("Zz")) return {};
    const int sign = rest.starts_with('-') ? -1 : 1;
    expect("+-");
    seconds offset = hours{number(2, 18)};
    if (take(":") || at_digit()) offset += minutes{number(2, 59)};
    return sign * offset;
  }

  bool done() const { return ok && rest.empty(); }

  std::string_view rest;
  bool ok = true;
};

}  // namespace

std::optional<IsoTime> parse_iso_time(std::string_view text) {
  Scanner in{.rest = text};
  const year years{in.number(4, 9999)};
  in.expect("-");
  const int months = in.number(2, 12);
  in.expect("-");
  const year_month_day date = years / months / in.number(2, 31);
  if (!date.ok() || years < year{1}) return std::nullopt;
  IsoTime time{.local = local_days{date}, .utc_offset = {}};
  if (in.take("Tt ")) {
    time.local += in.time_of_day();
    if (in.take(" ") || !in.rest.empty()) time.utc_offset = in.utc_offset();
  }
  return in.done() ? std::optional(time) : std::nullopt;
}

Result<Zone> Zone::named(std::string_view name) {
  Zone zone;
  Scanner in{.rest = name == "utc" ? "UTC" : name};
  if (const seconds fixed = in.utc_offset(); in.done()) {
    zone.offset_ = fixed;
    return zone;
  }
  try {
    zone.rules_ = locate_zone(name);
  } catch (const std::runtime_error&) {
    return fail(Cure::fix_input, R"(expected a time zone such as "UTC", "Asia/Shanghai" or "+08:00")");
  }
  zone.remember(zone.rules_->get_info(sys_seconds{}));
  return zone;
}

Instant Zone::to_instant(LocalTime local) {
  const sys_seconds guess{floor<seconds>(local).time_since_epoch() - offset_};
  if (guess - days{2} < valid_from_ || guess + days{2} >= valid_until_) {
    remember(rules_->get_info(floor<seconds>(local)).first);
  }
  return Instant{local.time_since_epoch() - offset_};
}

void Zone::remember(const sys_info& info) {
  offset_ = info.offset;
  valid_from_ = info.begin;
  valid_until_ = info.end;
}

std::optional<Instant> to_instant(const IsoTime& time, std::optional<Zone>& zone) {
  if (time.utc_offset) return Instant{time.local.time_since_epoch() - *time.utc_offset};
  if (zone) return zone->to_instant(time.local);
  return std::nullopt;
}

}  // namespace penstock
