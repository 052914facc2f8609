#include <random>

#include "common/base/iso_time.hpp"
#include "common/base/threads.hpp"
#include "common/base/units.hpp"
#include "tests/unit/support.hpp"

namespace penstock {
namespace {

using namespace std::chrono;

std::string as_utc(std::string_view text, std::string_view zone_name = "UTC") {
  const auto time = parse_iso_time(text);
  std::optional zone = value_of(Zone::named(zone_name));
  return time ? std::format("{:%F %T}", to_instant(*time, zone).value_or(Instant{})) : "refused";
}

TEST(IsoTime, ReadsTheUsualSpellings) {
  for (const char* text : {"2026-01-31T08:30:00Z", "2026-01-31 08:30", "2026-01-31t16:30:00+08:00",
                           "2026-01-31 03:00:00 -0530", "2026-01-31T09:30:00.000+01", "2026-01-31 08:30:00 UTC"}) {
    EXPECT_EQ(as_utc(text), "2026-01-31 08:30:00.000000") << text;
  }
  EXPECT_EQ(as_utc("2026-01-31T08:30:00.123456789Z"), "2026-01-31 08:30:00.123456");
}

TEST(IsoTime, RefusesWhatIsNoTime) {
  for (const char* text : {"", "2026-02-30", "2026-13-01", "01/02/2026", "2026-01-31T24:00", "2026-01-31T08",
                           "2026-01-31x", "2026-01-31T08:30:00.", "2026-01-31T08:30+8", "0000-01-01"}) {
    EXPECT_EQ(as_utc(text), "refused") << text;
  }
}

TEST(Zone, TakesTheOffsetFromBeforeAClockChange) {
  EXPECT_EQ(as_utc("2026-03-29 02:30", "Europe/Berlin"), "2026-03-29 01:30:00.000000");
  EXPECT_EQ(as_utc("2026-10-25 02:30", "Europe/Berlin"), "2026-10-25 00:30:00.000000");
}

TEST(Zone, RemembersNothingThatChangesAnAnswer) {
  std::mt19937_64 random(1);
  Zone zone = value_of(Zone::named("America/Sao_Paulo"));
  const time_zone* rules = locate_zone("America/Sao_Paulo");
  for (sys_seconds at = sys_days{2015y / 1 / 1}; at < sys_days{2020y / 1 / 1}; at += minutes{random() % 900} - 6h) {
    ASSERT_EQ(zone.to_local(at), rules->to_local(at));
    const local_seconds local{at.time_since_epoch()};
    ASSERT_EQ(zone.to_instant(local), at - rules->get_info(local).first.offset);
  }
}

TEST(Units, AreReadAsPeopleWriteThem) {
  EXPECT_EQ(parse_size("256MB"), 256_MB);
  EXPECT_EQ(parse_size("1.5 gib"), 1536_MB);
  EXPECT_EQ(parse_duration("10 seconds"), 10s);
  EXPECT_EQ(parse_duration("100ms"), 100ms);
  EXPECT_EQ(parse_duration("30d"), 720h);
  for (const char* text : {"", "10", "-1s", "0s", "s", "1e9s", "999999999999999d"})
    EXPECT_FALSE(parse_duration(text)) << text;
  EXPECT_EQ(show_count(-1'234'567), "-1,234,567");
}

TEST(Text, PrintableTextCannotSteerATerminal) {
  EXPECT_EQ(printable("北京\x1b[2J\n\xff\xc2\x9b"), R"(北京\x1b[2J\x0a\xff\xc2\x9b)");
}

TEST(Text, Base64RoundTrips) {
  std::mt19937 random(1);
  for (std::string bytes; bytes.size() < 50; bytes += static_cast<char>(random()))
    EXPECT_EQ(from_base64(to_base64(bytes)), bytes);
  for (const char* text : {"A", "AA=A", "====", "A?==", "AA==AAAA"}) EXPECT_FALSE(from_base64(text)) << text;
}

TEST(TaskGroup, RunsEveryCallAndKeepsAFault) {
  TaskGroup group(3);
  std::atomic<int> done = 0;
  for (int i = 0; i < 100; ++i) {
    group.add([&done, i]() -> Result<> {
      ++done;
      if (i == 40) return fail(Cure::retry, "disk");
      return {};
    });
  }
  EXPECT_EQ(error_of(group.wait()), "disk");
  EXPECT_EQ(done, 100);
  EXPECT_TRUE(group.wait());
}

}  // namespace
}  // namespace penstock
