#include <unistd.h>

#include <thread>

#include "crash/child_process.h"
#include "support/store_fixture.h"
#include "support/watched_device.h"

namespace deltaleaf::test {
namespace {

class LiveReader : public testing::TestWithParam<Compression> {
 protected:
  static constexpr std::uint64_t kKeys = 3000;

  LiveReader() {
    options_.compression = GetParam();
    options_.memory_budget = kMiB;
    writer_ = must(Db::open(path_, options_));
  }

  Db open_reader() const { return must(Db::open(path_, read_only(with_test_rules({})))); }

  /// Some values are large, and the last ones stay in the WAL.
  void rewrite_all() {
    ++round_;
    for (std::uint64_t i = 0; i < kKeys; ++i) {
      const std::string key = numbered_key(i * 7 % kKeys);
      const std::string value = stamped_value(round_ * kKeys + i, i % 100 == 99 ? 9000 : 150);
      must(writer_->put(key, model_.trees[""][key] = value, kUnsynced));
    }
    must(writer_->sync());
  }
  void churn(unsigned rounds) {
    for (unsigned i = 0; i < rounds; ++i) {
      rewrite_all();
      must(writer_->compact());
    }
  }
  std::uint64_t held() const { return writer_->stats().space.held_by_snapshots; }

  TempDir dir_;
  std::filesystem::path path_ = dir_ / "store";
  Options options_ = tiny_options();
  std::optional<Db> writer_;
  Model model_;
  std::uint64_t round_ = 0;
};

TEST_P(LiveReader, SeesWhatWasSyncedUntilItIsRefreshed) {
  rewrite_all();
  Db reader = open_reader();
  const Model first = model_;
  const Snapshot old = reader.snapshot();
  must(writer_->put("later", model_.trees[""]["later"] = "value"));
  require_contents(reader.snapshot(), first);

  const std::uint64_t read = reader.stats().device_bytes_read;
  must(reader.refresh());
  EXPECT_LT(reader.stats().device_bytes_read - read, 3 * kMiB);
  require_contents(reader.snapshot(), model_);

  const Tree tree = must(writer_->create_tree("tree", {.merge_operator = MergeOperator::append()}));
  must(writer_->merge(tree, "list", model_.trees["tree"]["list"] = "item"));
  must(reader.refresh());
  require_contents(reader.snapshot(), model_);

  churn(2);
  must(reader.refresh());
  require_contents(reader.snapshot(), model_);
  require_contents(old, first);
  must(reader.close());
  must_fail(old.get("later"), ErrorCode::closed);
  must_fail(reader.refresh(), ErrorCode::closed);
  must(writer_->refresh());
}

TEST_P(LiveReader, KeepsShrinkFromGrowingTheFile) {
  churn(3);
  for (std::uint64_t i = 0; i < kKeys / 2; ++i) {
    must(writer_->remove(numbered_key(i), kUnsynced));
    model_.trees[""].erase(numbered_key(i));
  }
  must(writer_->compact());
  must(writer_->checkpoint());
  const Db reader = open_reader();
  const std::uintmax_t before = std::filesystem::file_size(path_);
  must(writer_->shrink());
  EXPECT_LE(std::filesystem::file_size(path_), before);
  require_contents(reader.snapshot(), model_);
}

TEST_P(LiveReader, HoldsOneVersionOfTheStoreAndOnlyWhileItLives) {
  churn(1);
  rewrite_all();
  std::optional<Db> reader = open_reader();
  const Model first = model_;
  churn(2);
  const std::uint64_t soon = held();
  EXPECT_GT(soon, 0);
  churn(5);
  EXPECT_LE(held(), soon);
  must(writer_->shrink());
  require_contents(reader->snapshot(), first);
  must(reader->verify());
  must(reader->backup(dir_ / "copy"));
  require_contents(must(Db::open(dir_ / "copy")).snapshot(), first);

  reader.reset();
  must(writer_->checkpoint());
  EXPECT_EQ(held(), 0);
  must(writer_->verify());
}

TEST_P(LiveReader, ThoseThatOverlapHoldNothingForEver) {
  churn(1);
  Db older = open_reader();
  std::uint64_t early = 0;
  for (int round = 0; round < 12; ++round) {
    const Model seen = model_;
    Db newer = open_reader();
    churn(1);
    require_contents(newer.snapshot(), seen);
    older = std::move(newer);
    if (round == 3) early = writer_->stats().space.total;
  }
  EXPECT_LE(writer_->stats().space.total, early + early / 4);
}

TEST_P(LiveReader, OutlastsWritersThatComeAndGo) {
  churn(1);
  rewrite_all();
  const Db reader = open_reader();
  const Model first = model_;
  for (int life = 0; life < 3; ++life) {
    churn(1);
    must(writer_->close());
    writer_ = must(Db::open(path_, options_));
  }
  EXPECT_GT(held(), 0);
  churn(1);
  require_contents(reader.snapshot(), first);
  must(reader.verify());
  must(writer_->verify());
}

TEST_P(LiveReader, OneThatWasKilledHoldsNothing) {
  churn(1);
  ChildProcess reader([&] {
    const Db db = open_reader();
    write_file(dir_ / "opened", "");
    pause();
  });
  while (!std::filesystem::exists(dir_ / "opened")) std::this_thread::yield();
  churn(1);
  EXPECT_GT(held(), 0);
  EXPECT_TRUE(reader.kill());
  // The kernel closes its file a little later, with its I/O ring.
  for (int tries = 0; tries < 1000 && held() != 0; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    must(writer_->checkpoint());
  }
  EXPECT_EQ(held(), 0);
}

TEST_P(LiveReader, NeedsNoPermissionToWrite) {
  if (geteuid() != 0) GTEST_SKIP() << "it takes root to become another user";
  rewrite_all();
  using std::filesystem::perms;
  std::filesystem::permissions(path_.parent_path(),
                               perms::owner_all | perms::group_exec | perms::others_exec);
  std::filesystem::permissions(path_, perms::owner_all | perms::group_read | perms::others_read);
  ChildProcess reader([&] {
    require(chdir(path_.parent_path().c_str()) == 0 && setuid(65534) == 0, "it becomes nobody");
    path_ = path_.filename();
    require_contents(open_reader().snapshot(), model_);
  });
  EXPECT_TRUE(reader.succeeds());
}

// A store on a Device of the program's does not look for readers.
TEST_P(LiveReader, BesideAWriterThatKeepsNothingItIsRightOrToldToRefresh) {
  writer_.reset();
  writer_ = must(Db::open(must(open_file_device(path_)), options_));
  churn(1);
  Db reader = open_reader();
  const Records first = model_.trees[""];
  churn(3);
  std::uint64_t refused = 0;
  for (const auto& [key, value] : first) {
    const Result<std::optional<std::string>> found = reader.get(key);
    if (found) {
      ASSERT_EQ(*found, value);
    } else {
      must_fail(found, ErrorCode::conflict, "refresh");
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  Cursor cursor = reader.cursor();
  for (cursor.first(); cursor.valid(); cursor.next()) static_cast<void>(cursor.value());
  must_fail(cursor.status(), ErrorCode::conflict, "refresh");
  must_fail(salvage(path_, dir_ / "copy"), ErrorCode::locked);
  must(reader.refresh());
  require_contents(reader.snapshot(), model_);
}

// The writer goes on just as the reader, which has the superblock, turns to the WAL.
TEST_P(LiveReader, SeesNoCommitWithoutTheLoadBeforeIt) {
  for (const bool into_new_tree : {false, true}) {
    const auto drive = new_drive();
    Db writer = must(Db::open(drive, options_));
    for (int i = 0; i < 3; ++i) must(writer.put("first", "value"));
    const auto watched = std::make_shared<WatchedDevice>(drive);
    bool has_loaded = false;
    watched->before_read = [&](const ReadRequest& request) {
      if (is_superblock(request.block) || std::exchange(has_loaded, true)) return Status{};
      BulkLoader loader = must(writer.begin_bulk_load());
      must(loader.put(into_new_tree ? must(loader.create_tree("new")) : Tree{}, "loaded", "value"));
      must(loader.commit());
      return writer.put("last", "value");
    };
    const Db reader = must(Db::open(watched, read_only(options_)));
    require_contents(reader.snapshot(), read_model(writer.snapshot()));
  }
}

TEST_P(LiveReader, KeepsOutAWriterThatWouldNotLookForIt) {
  writer_.reset();
  std::optional<Db> reader = open_reader();
  must_fail(open_file_device(path_), ErrorCode::locked, "a reader");
  must(reader->close());
  must(open_file_device(path_));
}

INSTANTIATE_TEST_SUITE_P(Crash, LiveReader, kBothLayouts, name_of_layout);

}  // namespace
}  // namespace deltaleaf::test
