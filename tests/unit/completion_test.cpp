// When a time directory is complete, and what the coordinator does about it.
#include <random>

#include "common/model/partition_path.hpp"
#include "common/wire/wire.hpp"
#include "coordinator/machine/watermark.hpp"
#include "coordinator/sink/file_publisher.hpp"
#include "tests/unit/term.hpp"

namespace penstock::coordinator {
namespace {

using namespace std::chrono;

std::optional<TimeDirectories> directories_of(std::string_view layout) {
  const Job job =
      json_job("n INT, ts TIMESTAMP, other DATE", "", std::format("partition_by = '{}'\ntimezone = 'UTC'", layout));
  return std::get<FileSinkSettings>(job.sink).time_directories;
}

TEST(TimeDirectories, ASpanEndsWhereItsNameChanges) {
  std::mt19937_64 random(1);
  for (const std::string format : {"%Y", "%y%m", "%G-%V", "%F", "%Y%j", "%G%V%u", "%Y%m%d%H", "%F %H%M", "%F %H%M%S"}) {
    const TimeDirectories directories = directories_of(std::format("t={{ts:{}}}", format)).value();
    const auto name = [&](local_seconds time) {
      return std::vformat("{:" + format + "}", std::make_format_args(time));
    };
    for (int i = 0; i < 500; ++i) {
      const local_seconds time(seconds(static_cast<std::int64_t>(random() % 8'000'000'000) - 4'000'000'000));
      const local_seconds end = floor<seconds>(directories.end_of_span(time));
      ASSERT_TRUE(end > time && name(end - 1s) == name(time) && name(end) != name(time)) << format << ' ' << name(time);
    }
  }
}

TEST(TimeDirectories, FollowTheFirstTimeOfALayout) {
  EXPECT_EQ(directories_of("n={n}/d={ts:%F}/o={other}/h={ts:%H}/x=1")->directory_of("a/b/c/d/e/file"), "a/b/c/d/");
  EXPECT_EQ(directories_of("o={other}/d={ts:%F}")->depth, 1U);
  EXPECT_EQ(directories_of("m={ts:%Y%m}/h={ts:%H}")->span, TimeSpan::month);
  EXPECT_FALSE(directories_of("h={ts:%H}") || directories_of("n={n}"));
}

TEST(PartitionPath, GivesBackEveryValue) {
  std::mt19937 random(1);
  for (int i = 0; i < 2000; ++i) {
    std::string value(1 + (random() % 6), ' ');
    for (char& byte : value) byte = random() % 2 == 0 ? "%/=2F"[random() % 5] : static_cast<char>(random());
    const auto values = partition_values(std::format("a={0}/b={0}/", escape_partition_value(value)));
    ASSERT_TRUE(values.size() == 2 && values[0].value == value && values[1].key == "b" && values[1].value == value);
  }
}

TEST(Watermark, ALaggingPartitionHoldsItAndAnIdleOneDoesNot) {
  const Partition idle{"t", 0};
  const Partition lagging{"t", 1};
  Watermark watermark;
  const auto publish = [&](Offset end, Duration earliest) {
    watermark.on_published(
        {.acknowledgements = {{.ranges = {{.range = {lagging}, .earliest_ms = WallTime(earliest)}}}}});
    watermark.advance({{idle, {0}}, {lagging, {end}}});
    return watermark.time().time_since_epoch();
  };
  watermark.on_seen({.offsets = {{idle, 0}, {lagging, 100}}, .at = WallTime(10h)});
  EXPECT_EQ(publish(10, 0h), 0h);
  EXPECT_EQ(publish(20, 3h), 3h);
  EXPECT_EQ(publish(30, 1h), 3h);
  EXPECT_EQ(publish(40, 99h), 10h);
  watermark.on_seen({.offsets = {{idle, 1}, {lagging, 100}}, .at = WallTime(11h)});
  EXPECT_EQ(publish(100, 99h), 10h);
}

class Markers : public testing::Test {
 protected:
  /// Commits and publishes an epoch with one file.
  void add_rows(std::int64_t rows) {
    const FileStem stem{.job = job.name, .instance = state.identity.instance, .attempt = {1, state.epoch + 1}};
    const StagedFile file{.staged_name = stem.staged_name(),
                          .path = "d=1/" + stem.text(),
                          .bytes = 1,
                          .rows = rows,
                          .span_end_ms = WallTime(1h)};
    const auto upload = value_of(store->create(file));
    ASSERT_TRUE(upload->write("x"));
    upload->seal();
    const Epoch epoch{.acknowledgements = {{.outputs = {{.committables = {wire::encode(file)}}}}}};
    state.sink_book = value_of(publisher.settle(state, epoch, now)).book.bytes;
    ++state.epoch;
    ASSERT_EQ(publisher.publish(epoch.outputs()), Names{});
  }

  std::pair<std::int64_t, std::int64_t> counted() {
    const Marker marker = Marker::parse(value_of(store->read("d=1/_SUCCESS")), state.identity.instance).value();
    return {marker.rows, marker.late_rows};
  }

  TemporaryFolder folder;
  Job job = json_job("ts TIMESTAMP", "", "partition_by = 'd={ts:%F}'\ntimezone = 'UTC'");
  std::unique_ptr<Store> store = value_of(open_store(LocalLocation{folder.path}));
  FilePublisher publisher{job, value_of(open_store(LocalLocation{folder.path}))};
  JobState state{.identity = {.instance = "0123456789ab"}, .term = 1};
  WallTime now{24h};
};

TEST_F(Markers, NeitherARepeatNorADeposedLeaderChangesTheCount) {
  std::vector<JobState> earlier;
  for (const std::int64_t rows : {10, 2, 3}) {
    add_rows(rows);
    for (int call = 0; call < 2; ++call) {
      earlier.push_back(state);
      ASSERT_TRUE(publisher.conclude(state, now));
      state.sink_book = value_of(publisher.conclude(state, now)).bytes;
    }
  }
  EXPECT_EQ(counted(), std::pair(15L, 5L));
  for (const JobState& old : earlier) {
    ASSERT_TRUE(publisher.conclude(old, now));
    EXPECT_EQ(counted(), std::pair(15L, 5L));
  }
}

class Books : public Term1 {
 protected:
  Books() { settings.sink = {.keeps_book = true, .has_catalog = true}; }

  /// Leaves it published, with a directory that is owed and that is due since an hour.
  void publish_all() {
    start_two_assignments();
    ASSERT_TRUE(take<Announce>().at(0).is_first);
    give(Announced{});
    acknowledge(1, first);
    acknowledge(2, second);
    EXPECT_EQ(committed(), Ends{});
    give(Settled{Settlement{.epoch = take<Settle>().at(0).epoch, .book = {"book", now.wall - 1h}, .owed = {"d=1/"}}});
    EXPECT_EQ(committed(), (Ends{plenty, plenty}));
    give(Stored{});
    EXPECT_TRUE(take<Announce>().empty());
    give(Published{});
  }

  void store_all() {
    while (!take<StoreState>().empty()) give(Stored{});
  }
};

TEST_F(Books, AMarkerWaitsUntilItsFilesAreMarkedPublished) {
  publish_all();
  EXPECT_TRUE(take<Conclude>().empty());
  EXPECT_FALSE(take<StoreState>().at(0).state.unpublished);
  give(Stored{});
  EXPECT_EQ(take<Conclude>().at(0).state.sink_book, "book");
}

TEST_F(Books, ARunToTheEndWaitsForWhatIsOwedAndADrainDoesNot) {
  settings.ends = SeenEnds{.offsets = {{{"t", 0}, plenty}, {{"t", 1}, plenty}}, .at = now.wall};
  publish_all();
  EXPECT_EQ(take<Announce>().at(0).names, Names{"d=1/"});
  give(Announced{fail(Cure::retry, "it is down")});
  store_all();
  give(Concluded{Book{"book", now.wall - 1h}});
  pass(1s);
  EXPECT_EQ(take<Announce>().size(), 1U);
  EXPECT_TRUE(take<Finish>().empty());
  give(Drain{});
  store_all();
  EXPECT_TRUE(take<Finish>().at(0).outcome);
  EXPECT_EQ(machine->state().owed.size(), 1U);
}

}  // namespace
}  // namespace penstock::coordinator
