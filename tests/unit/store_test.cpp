// The contract of every store. It runs on a local directory, or below the sink path that TEST_STORE gives.
#include "common/store/store.hpp"

#include <random>
#include <thread>

#include "common/base/units.hpp"
#include "common/store/pipe.hpp"
#include "tests/unit/support.hpp"

namespace penstock {
namespace {

using Files = std::vector<StagedFile>;
using Names = std::vector<std::string>;

class StoreContract : public testing::Test {
 protected:
  std::unique_ptr<Store> open() const {
    const char* given = std::getenv("TEST_STORE");
    std::string text = job_text("format = 'text'");
    text.replace(text.find("'out'"), 5, std::format("'{}{}'", given != nullptr ? given : "", folder.path.native()));
    return value_of(open_store(
        std::get<FileSinkSettings>(value_of(parse_job({.path = "/job.toml", .text = text})).sink).location, 300_KB));
  }

  Result<StagedFile> stage(const std::string& name, std::string_view bytes, std::string path = "a=1/b=2/file") {
    const auto upload = TRY(store->create(name));
    const Result<> written = upload->write(bytes);
    upload->seal();
    TRY(store->sync());
    TRY(written);
    return StagedFile{.staged_name = name, .path = std::move(path), .bytes = std::ssize(bytes)};
  }

  TemporaryFolder folder;
  std::unique_ptr<Store> store = open();
};

TEST_F(StoreContract, AnUnusedStoreIsEmptyAndStaysUntouched) {
  EXPECT_TRUE(store->check_writable() && store->sync() && store->remove_staged(Names{"absent"}));
  EXPECT_EQ(store->staged_names(), Names{});
  EXPECT_FALSE(value_of(store->find_published([](std::string_view) { return true; })));
  EXPECT_EQ(store->exists("_staging"), false);
}

TEST_F(StoreContract, AStagedNameIsNeverCreatedTwice) {
  const Files first{value_of(stage("one", "abc"))};
  EXPECT_FALSE(stage("one", "something else"));
  EXPECT_EQ(store->find_lost(first), Files{});
}

TEST_F(StoreContract, PublishingCanBeRepeatedByAnyoneAndNeverReplaces) {
  const Files first{value_of(stage("one", "abc"))};
  const Files rival{value_of(stage("two", "shorter or longer"))};
  EXPECT_EQ(store->publish(first), Files{});
  EXPECT_EQ(store->publish(rival), rival);
  EXPECT_EQ(open()->publish(first), Files{});
  EXPECT_EQ(store->staged_names(), Names{"two"});
}

TEST_F(StoreContract, APartialStagedFileIsLostAndNeverPublished) {
  Files files{value_of(stage("one", "ab"))};
  files[0].bytes = 3;
  EXPECT_EQ(store->find_lost(files), files);
  EXPECT_EQ(store->publish(files), files);
  EXPECT_EQ(store->exists("a=1"), false);
}

TEST_F(StoreContract, OnlyPublishedFilesAreFoundWhateverTheirDirectoryIsCalled) {
  const auto is_ours = [](std::string_view name) { return name.starts_with("ours"); };
  Files files;
  for (const char* directory : {"k=a%3Ab", "k=a b+c&d;e,f", "k=上海/l=%25"})
    files.push_back(value_of(stage(std::format("ours-{}", files.size()), "x", std::format("{}/ours", directory))));
  EXPECT_FALSE(value_of(store->find_published(is_ours)));
  EXPECT_EQ(store->publish(files), Files{});
  EXPECT_HOLDS(value_of(store->find_published(is_ours)).value_or(""), "/ours");
  for (const StagedFile& file : files) EXPECT_EQ(store->exists(file.path), true) << file.path;
}

TEST_F(StoreContract, ManyUploadsGoOnAtOnceAndAnAbandonedOneHoldsNothingUp) {
  Files files;
  std::vector<std::unique_ptr<Upload>> uploads;
  for (int i = 0; i < 17; ++i) {
    uploads.push_back(value_of(store->create(std::to_string(i))));
    files.push_back({.staged_name = std::to_string(i), .path = std::format("d={}/file", i), .bytes = 3 * 400'000L});
  }
  for (int round = 0; round < 3; ++round) {
    for (const auto& upload : uploads) ASSERT_TRUE(upload->write(std::string(400'000, 'x')));
  }
  for (const auto& upload : uploads) upload->seal();
  ASSERT_TRUE(store->sync());
  EXPECT_EQ(store->publish(files), Files{});

  EXPECT_TRUE(value_of(store->create("abandoned"))->write("some"));
  std::ignore = store->sync();
  EXPECT_TRUE(stage("later", "abc"));
}

TEST(Pipe, GivesEveryByteInOrderWithinItsLimit) {
  std::mt19937 random(1);
  std::string sent(3_MB, ' ');
  for (char& byte : sent) byte = static_cast<char>(random());
  PipePool pool{.bytes_max = 100_KB};
  Pipe pipe(pool);
  const std::jthread writer([&] {
    for (std::size_t at = 0, size = 1; at < sent.size(); at += std::exchange(size, 1 + (size * 31 % 700'001)))
      EXPECT_TRUE(pipe.write(std::string_view(sent).substr(at, size)));
    pipe.seal();
  });
  std::string received;
  for (std::string buffer(1, ' '); !buffer.empty(); received += buffer) {
    buffer.resize(1 + (random() % 90'000));
    buffer.resize(*pipe.read(buffer));
    const std::scoped_lock lock(pool.mutex);
    EXPECT_LE(pool.bytes, 356_KB);
  }
  EXPECT_TRUE(received == sent);
}

}  // namespace
}  // namespace penstock
