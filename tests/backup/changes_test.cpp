// Changes that leave a leaf's reference as it was, and records of every kind.

#include "backup/fixture.h"

namespace deltaleaf::test {
namespace {

using namespace std::chrono_literals;

class BackupChanges : public BackupLayoutTest {
 protected:
  BackupChanges() {
    model_ = load(db_, 3000, 100);
    must(add_backup(db_, folder_));
  }

  void merge(const std::string& key, const std::string& operand) {
    must(db_.merge(key, operand, kUnsynced));
    model_.trees[""][key] += operand;
  }
};

TEST_P(BackupChanges, PendingDeltasCountAlthoughNoReferenceChanges) {
  const std::uint64_t flushed = db_.stats().written.page + db_.stats().written.log;
  put(numbered_key(5), "first");
  back_up();
  put(numbered_key(5), "second");
  must(db_.remove(numbered_key(2000), kUnsynced));
  model_.trees[""].erase(numbered_key(2000));
  back_up();
  WriteBatch batch;
  batch.remove_range({numbered_key(100), numbered_key(110)});
  must(db_.write(batch, kUnsynced));
  model_.apply({{Change::Kind::remove_range, "", numbered_key(100), numbered_key(110)}});
  back_up();
  put(numbered_key(105), "in the gap");
  back_up();
  EXPECT_EQ(db_.stats().written.page + db_.stats().written.log, flushed);
}

TEST_P(BackupChanges, OneMoreOperandCountsAlthoughItLooksLikeTheLast) {
  for (int round = 0; round < 4; ++round) {
    for (std::uint64_t key = 0; key < 150; ++key) merge(numbered_key(key), "+");
    merge(numbered_key(2500), "+");
    if (round == 2) must(db_.checkpoint());
    back_up();
  }
}

TEST_P(BackupChanges, ACommitThatACrashUndidLeavesTheNextBackup) {
  const Model durable = model_;
  put(numbered_key(7), "lost");
  put("new and lost", "x");
  back_up();
  crash();
  model_ = durable;
  // These get the sequences that the lost ones had.
  put(numbered_key(8), "kept");
  put(numbered_key(9), "kept");
  back_up();
}

TEST_P(BackupChanges, AnOlderCopyOfTheFileMayTakeAnotherCourse) {
  put(numbered_key(7), "both");
  must(db_.checkpoint());
  const Model shared = model_;
  const auto older = crashed_copy(*drive_, Survival::keep_all);
  put(numbered_key(8), "one");
  must(db_.checkpoint());
  back_up();

  db_ = must(Db::open(drive_ = older, options_));
  model_ = shared;
  // Its log gets just as long, in the same block, and then longer.
  put(numbered_key(9), "two");
  must(db_.checkpoint());
  put(numbered_key(10), "more");
  must(db_.checkpoint());
  back_up();
}

TEST_P(BackupChanges, LeavesThatAreDroppedUnreadTakeTheirKeysAlong) {
  remove_range(400, 1300);
  must(db_.checkpoint());
  back_up();
  remove_range(0, 3000);
  must(db_.checkpoint());
  back_up();
  must(prune_backups(folder_, 1));
  EXPECT_LE(bytes_below(folder_), kKiB);
}

TEST_P(BackupChanges, RecordsKeepTheirExpiryAndFollowAClockThatGoesBack) {
  must(db_.put("short", "lived", {.ttl = 10s}));
  must(db_.put("large", stamped_value(1, 9000), {.ttl = 30s}));
  must(db_.checkpoint());
  must(add_backup(db_, folder_));
  set_test_time(kFirstTestTime + 20s);
  must(add_backup(db_, folder_));
  must(add_backup(db_, folder_, {.full = true}));
  const auto has = [&](std::uint64_t id, const char* key) {
    return must(restored(folder_, id).get(key)).has_value();
  };
  EXPECT_TRUE(has(2, "large"));
  EXPECT_FALSE(has(2, "short"));
  set_test_time(kFirstTestTime + 40s);
  EXPECT_FALSE(has(2, "large"));

  set_test_time(kFirstTestTime);
  EXPECT_TRUE(has(2, "short"));
  EXPECT_FALSE(has(3, "short"));
  db_ = must(Db::open(crashed_copy(*drive_), read_only(options_)));
  ASSERT_TRUE(must(db_.get("short")));
  EXPECT_TRUE(has(must(add_backup(db_, folder_)).id, "short"));
}

TEST_P(BackupChanges, ATreeShowsOnceItsLoadHasEndedAndGoesWhenItIsDropped) {
  put("key", "value", "first");
  BulkLoader loader = must(db_.begin_bulk_load());
  const Tree tree = must(loader.create_tree("loaded"));
  Records loaded;
  for (std::uint64_t i = 0; i < 3000; ++i) {
    const std::string& value = loaded[numbered_key(i)] = stamped_value(i, i == 9 ? 9000 : 200);
    must(loader.put(tree, numbered_key(i), value));
  }
  back_up();
  EXPECT_LT(restored(folder_).stats().page_bytes, 3000 * 120);
  require_contents(restored_stream(stream_of(db_)).snapshot(), model_);
  must(loader.commit());
  model_.trees["loaded"] = loaded;
  back_up();
  must(db_.drop_tree("first"));
  model_.trees.erase("first");
  back_up();
  EXPECT_GT(must(restored(folder_, 0, options_).create_tree("next")).id, tree.id);
}

TEST_P(BackupChanges, OperandsNeedNoOperatorEvenInAReadOnlyOpenOfACrashedStore) {
  put("large", stamped_value(1, 40'000));
  must(db_.checkpoint());
  merge("large", "tail");
  merge(numbered_key(3), stamped_value(2, 5000));
  for (std::uint64_t i = 0; i < 40; ++i) merge("hot", stamped_value(i, i == 20 ? 4000 : 500));
  must(db_.sync());
  const Options bare{.memory_budget = kMiB, .read_only = true};
  db_ = must(Db::open(crashed_copy(*drive_), bare));
  back_up();
  const Db copy = restored(folder_, 0, bare);
  must_fail(copy.get("hot"), ErrorCode::merge_failed);
  EXPECT_EQ(must(copy.merge_operator_name()), "test.append");
  require_contents(restored_stream(stream_of(db_)).snapshot(), model_);
  EXPECT_LE(back_up().added_bytes, kKiB);
}

TEST_P(BackupChanges, LongKeysAndTheShapeOfTheStoreSurviveInEitherLayout) {
  options_.max_key_size = kMaxLongKeySize;
  options_.page_size = 8 * kKiB;
  options_.log_blocks = 3;
  recreate();
  model_ = {};
  for (std::uint64_t i = 0; i < 40; ++i) put(shaped_key(KeyShape::lengthy, i), "one");
  back_up({.adopt = true});
  put(std::string(kMaxLongKeySize, 'k'), stamped_value(1, 2500), "named");
  put("", "");
  back_up();
  const auto drive = new_drive();
  must(restore_backup(folder_, drive, {.compression = Compression::lz4}));
  const Db copy = must(Db::open(drive, tiny_options()));
  require_contents(copy.snapshot(), model_);
  EXPECT_EQ(must(copy.get(must(copy.open_tree("named")), std::string(kMaxLongKeySize, 'k'))),
            stamped_value(1, 2500));
  EXPECT_EQ(copy.stats().compression, Compression::lz4);
  EXPECT_EQ(copy.stats().page_size, 8 * kKiB);
  EXPECT_EQ(copy.stats().log_blocks, 3);
  EXPECT_EQ(restored(folder_).stats().compression, GetParam());
}

INSTANTIATE_TEST_SUITE_P(, BackupChanges, kBothLayouts, name_of_layout);

}  // namespace
}  // namespace deltaleaf::test
