#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <random>

#include "common/base/json_text.hpp"
#include "tests/unit/support.hpp"
#include "worker/decode/decoder.hpp"
#include "worker/expression/evaluator.hpp"

namespace penstock::worker {
namespace {

constexpr std::string_view schema =
    "i TINYINT, n BIGINT, d DECIMAL(5,2), f FLOAT, x DOUBLE, s STRING, b BOOLEAN, day DATE, ts TIMESTAMP, "
    "m MAP<STRING,STRING>, `a b` VARCHAR(3)";

/// T, F or N for each record, or the mistake.
std::string evaluate(std::string_view condition, const std::vector<std::string>& values = {}) {
  const auto job =
      hbase_job(schema, std::format("row_key = '{{s}}'\nencoding = 'text'\ndelete_when = {}", json::string(condition)));
  if (!job) return job.error().message;
  kafka::Records records;
  for (const std::string& value : values) records.add({.value = value}, 0);
  Decoder decoder(*job);
  Rejects rejects;
  std::uint32_t next = 0;
  const Batch batch = decoder.decode(records, {}, next, rejects);
  const auto results = value_of(compile(*std::get<HBaseSinkSettings>(job->sink).delete_when)(*batch.rows));
  std::string letters;
  for (const std::optional<bool> result : static_cast<const arrow::BooleanArray&>(*results))
    letters += !result ? 'N' : *result ? 'T' : 'F';
  return letters;
}

TEST(Expression, GivesSparksResults) {
  const std::vector<std::string> records{
      R"({"i":1,"n":9007199254740993,"d":1.5,"f":0.1,"x":"NaN","s":"it's","b":true,"day":"2026-01-31","ts":0,"m":{}})",
      R"({"i":-3,"n":-3,"d":-3,"f":0.5,"x":-0.0,"s":"é","b":false,"day":"1969-12-31","ts":1767225600000,"a b":"x"})",
      R"({"i":null})"};
  for (const auto& [condition, results] : std::vector<std::pair<std::string_view, std::string_view>>{
           {"i = n", "FTN"},
           {"I == 1", "TFN"},
           {"i < 1000", "TTN"},
           {"n > 9007199254740992", "TFN"},
           {"n >= -2.5", "TFN"},
           {"d = 1.50", "TFN"},
           {"d <> -3", "TFN"},
           {"d = i", "FTN"},
           {"d < .5", "FTN"},
           {"f = 0.1", "FFN"},
           {"f <= 5e-1", "TTN"},
           {"x = x", "TTN"},
           {"x > 1e308", "TFN"},
           {"x IN (0, 7)", "FTN"},
           {R"(s = 'it\'s')", "TFN"},
           {R"(s > "z")", "FTN"},
           {"s IN ('é', NULL)", "NTN"},
           {"s NOT IN ('é', 'a')", "TFN"},
           {"s <=> NULL", "FFT"},
           {"i <=> 1", "TFF"},
           {"_key <=> 'k'", "FFF"},
           {"`a b` = 'longer' OR `a b` = 'x'", "NTN"},
           {"b", "TFN"},
           {"b > FALSE", "TFN"},
           {"day < '1970-01-01'", "FTN"},
           {"day = DATE '2026-01-31'", "TFN"},
           {"ts >= TIMESTAMP '2026-01-01 08:00:00+08:00'", "FTN"},
           {"m IS NOT NULL", "TFF"},
           {"i = 1 IS NULL", "FFT"},
           {"NOT i = 1 AND b OR NULL IS NULL", "TTT"},
           {"NULL", "NNN"},
           {"1 < 2.0", "TTT"}}) {
    EXPECT_EQ(evaluate(condition, records), results) << condition;
  }
}

TEST(Expression, TurnsADecimalIntoItsNearestDouble) {
  std::vector<std::string> records;
  for (int cents = -999; cents < 1000; ++cents) records.push_back(std::format(R"({{"d":{0}e-2,"x":{0}e-2}})", cents));
  EXPECT_EQ(evaluate("d = x", records), std::string(records.size(), 'T'));
}

TEST(Expression, NamesItsMistakes) {
  EXPECT_HOLDS(evaluate("b AND s = 5"),
               "sink.delete_when: cannot compare STRING with INT (text needs 'quotes'), in: s = 5");
  EXPECT_HOLDS(evaluate("i = '1'"), "leave out the quotes");
  EXPECT_HOLDS(evaluate("dayy IS NULL"), "did you mean 'day'");
  EXPECT_HOLDS(evaluate("b OR s"), "expected a condition, not STRING, in: s");
  EXPECT_HOLDS(evaluate("m = m"), "cannot compare MAP");
  EXPECT_HOLDS(evaluate("ts > '2026-01-01'"), "has no zone");
  EXPECT_HOLDS(evaluate("upper(s) = 'A'"), "no function 'upper'");
  EXPECT_HOLDS(evaluate("s LIKE 'a%'"), "at 'LIKE ");
  EXPECT_HOLDS(evaluate("s = 'a''b'"), "for a quote inside text");
  EXPECT_HOLDS(evaluate("n = 1L"), "is no number");
  EXPECT_HOLDS(evaluate("s = "), "expected a column or a value at the end");
  EXPECT_HOLDS(evaluate(std::string(100'000, '(')), "limit of 64");
}

/// A random condition, and its value for each i from 0 to 2 and then null. False, unknown and true are 0, 1 and 2.
struct Sample {
  std::string text;
  std::array<int, 4> truths{};
};

Sample sample(std::mt19937& random, int depth) {
  const auto kind = depth == 0 ? 3 + (random() % 2) : random() % 5;
  Sample made;
  if (kind >= 3) {
    const auto bound = static_cast<int>(random() % 3);
    made.text = std::format("i {} {}", kind == 3 ? "<=" : "<=>", bound);
    for (int i = 0; i < 3; ++i) made.truths.at(i) = (kind == 3 ? i <= bound : i == bound) ? 2 : 0;
    made.truths[3] = kind == 3 ? 1 : 0;
    return made;
  }
  const Sample left = sample(random, depth - 1);
  const Sample right = sample(random, depth - 1);
  made.text = kind == 2 ? std::format("NOT ({})", left.text)
                        : std::format("({}) {} ({})", left.text, kind == 0 ? "AND" : "or", right.text);
  for (int i = 0; i < 4; ++i) {
    const auto [least, most] = std::minmax(left.truths.at(i), right.truths.at(i));
    made.truths.at(i) = std::array{least, most, 2 - left.truths.at(i)}.at(kind);
  }
  return made;
}

TEST(Expression, FollowsThreeValuedLogic) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const auto [text, truths] = sample(random, 4);
    std::string expected;
    for (const int truth : truths) expected += "FNT"[truth];
    ASSERT_EQ(evaluate(text, {R"({"i":0})", R"({"i":1})", R"({"i":2})", R"({"i":null})"}), expected) << text;
  }
}

}  // namespace
}  // namespace penstock::worker
