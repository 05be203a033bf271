#include "support/store_fixture.h"

namespace deltaleaf::test {
namespace {

class BulkLoads : public StoreTest {
 protected:
  /// Twenty budgets of data, over the old keys and in a new tree.
  static Model load(BulkLoader& loader, Model model) {
    const Tree tree = must(loader.create_tree("loaded"));
    for (std::uint64_t i = 0; i < 40'000; ++i) {
      const bool named = i >= 30'000;
      const std::string key = numbered_key(i * 2);
      const std::string value = stamped_value(~i, i % 1000 == 0 ? 20'000 : 250);
      must(loader.put(named ? tree : Tree{}, key, value));
      model.trees[named ? "loaded" : ""][key] = value;
    }
    return model;
  }

  Model old_ = fill(db_, 5000, 100);
};

TEST_F(BulkLoads, NothingShowsUntilTheCommitAndThenAllIsDurable) {
  must(db_.sync());
  BulkLoader loader = must(db_.begin_bulk_load());
  const std::uint64_t wal_bytes = db_.stats().written.wal;
  const Model loaded = load(loader, old_);
  const Snapshot before = db_.snapshot();
  require_contents(must(Db::open(crashed_copy(*drive_, Survival::keep_all), options_)).snapshot(),
                   old_);
  must(loader.commit());
  require_contents(before, old_);
  EXPECT_LE(db_.stats().written.wal - wal_bytes, kBlockSize);
  EXPECT_LE(db_.stats().memory.peak, options_.memory_budget);
  must_fail(loader.put("key", "value"), ErrorCode::closed);
  crash();
  require_intact(loaded);
}

TEST_F(BulkLoads, AnAbandonedOneGivesItsSpaceBack) {
  must(db_.checkpoint());
  const std::uint64_t live = db_.stats().space.live;
  {
    BulkLoader loader = must(db_.begin_bulk_load());
    load(loader, old_);
  }
  must(db_.checkpoint());
  EXPECT_EQ(db_.stats().space.live, live);
  require_intact(old_);
}

TEST_F(BulkLoads, TheLoadingThreadIsRefusedWhereItWouldWaitForItself) {
  BulkLoader loader = must(db_.begin_bulk_load());
  must_fail(db_.put("key", "value"), ErrorCode::locked);
  must_fail(db_.remove_range({}), ErrorCode::locked);
  must_fail(db_.create_tree("tree"), ErrorCode::locked);
  must_fail(db_.shrink(), ErrorCode::locked);
  must_fail(db_.begin_bulk_load(), ErrorCode::locked);
  for (const Status& status : {db_.checkpoint(), db_.sync(), db_.verify()}) {
    EXPECT_TRUE(status || failed_with(status, ErrorCode::locked));
  }
  must(loader.commit());
  require_intact(old_);
}

TEST_F(BulkLoads, ATreeFromAnAbandonedOneIsNeverAnother) {
  const Tree abandoned = must(must(db_.begin_bulk_load()).create_tree("abandoned"));
  must(db_.create_tree("later"));
  must_fail(db_.put(abandoned, "key", "value"), ErrorCode::not_found);
}

TEST_F(BulkLoads, ClosingTheStoreUndoesAnOpenOne) {
  BulkLoader loader = must(db_.begin_bulk_load());
  load(loader, old_);
  reopen();
  must_fail(loader.commit(), ErrorCode::closed);
  require_intact(old_);
}

using Backups = StoreTest;

TEST_F(Backups, ACopyIsCompactAndReportsItsProgress) {
  fill(db_, 20'000, 400);
  const Model model = fill(db_, 20'000, 40);
  const TempDir dir;
  std::uint64_t done = 0;
  must(db_.backup(dir / "copy", [&](std::uint64_t now, std::uint64_t) {
    EXPECT_GE(now, done);
    done = now;
  }));
  EXPECT_GT(done, 0);
  EXPECT_LT(std::filesystem::file_size(dir / "copy"), drive_->block_count() * kBlockSize / 3);
  db_ = must(Db::open(dir / "copy", options_));
  require_intact(model);
}

TEST_F(Backups, ACopyIsDurableOnReturn) {
  const Model model = fill(db_, 2000, 100);
  const auto copy = new_faulty_drive();
  must(db_.backup(copy));
  drive_ = copy;
  crash();
  require_intact(model);
}

TEST_F(Backups, WhatIsAlreadyThereIsRefusedAndKept) {
  const TempDir dir;
  write_file(dir / "copy", "precious");
  EXPECT_FALSE(db_.backup(dir / "copy"));
  EXPECT_EQ(read_file(dir / "copy"), "precious");

  const auto other = new_drive();
  must(must(Db::open(other, options_)).put("key", "value"));
  const std::uint64_t writes = other->counters().writes;
  EXPECT_FALSE(db_.backup(other));
  EXPECT_EQ(other->counters().writes, writes);
}

TEST_F(Backups, OneThatFailsLeavesNothing) {
  fill(db_, 20'000, 100);
  reopen();
  const TempDir dir;
  drive_->fail_read(20);
  must_fail(db_.backup(dir / "copy"), ErrorCode::io);
  const Progress cancel = [](auto, auto) { throw std::logic_error("cancelled"); };
  EXPECT_THROW(must(db_.backup(dir / "copy", cancel)), std::logic_error);
  EXPECT_TRUE(std::filesystem::is_empty(dir / ""));
}

class Salvage : public testing::Test {
 protected:
  void SetUp() override {
    Db db = must(Db::open(dir_ / "store", tiny_options()));
    model_ = fill(db, 20'000, 100);
    must(db.put(must(db.create_tree("tree")), "large", model_.trees["tree"]["large"] = large_));
    must(db.checkpoint());
    leaf_ = must(db.inspect(Tree{}, numbered_key(7000)));
    must(db.close());
    bytes_ = read_file(dir_ / "store");
  }

  /// Requires that the copy has every key outside the lost ranges, and no wrong value.
  SalvageReport salvage_with_flip_at(std::size_t offset) {
    bytes_.at(offset) ^= 1;
    write_file(dir_ / "store", bytes_);
    std::filesystem::remove(dir_ / "copy");
    SalvageReport report = must(salvage(dir_ / "store", dir_ / "copy", tiny_options()));
    require(read_file(dir_ / "store") == bytes_, "salvage leaves its source alone");
    const Db copy = must(Db::open(dir_ / "copy", tiny_options()));
    must(copy.verify());
    Model found = read_model(copy.snapshot());
    for (const auto& [name, records] : found.trees) {
      for (const auto& [key, value] : records) require_value(key, value, model_.trees.at(name));
    }
    Model expected = model_;
    for (const LostRange& lost : report.lost) {
      const Commit erase{{Change::Kind::remove_range, lost.tree, lost.keys.begin, lost.keys.end}};
      expected.apply(erase);
      found.apply(erase);
    }
    if (found != expected) throw Violation(describe_difference(expected, found));
    return report;
  }

  TempDir dir_;
  std::string large_ = stamped_value(99, 50'000).replace(0, 6, "marker");
  Model model_;
  ExtentReport leaf_;
  std::string bytes_;
};

TEST_F(Salvage, ADamagedLeafLosesOnlyItsOwnKeys) {
  const SalvageReport report = salvage_with_flip_at(leaf_.page.block * kBlockSize + 100);
  ASSERT_EQ(report.lost.size(), 1);
  EXPECT_FALSE(report.lost.front().cause.empty());
  EXPECT_GT(report.records_copied, 19'400);
}

TEST_F(Salvage, ADamagedLargeValueLosesOnlyItsKey) {
  const SalvageReport report = salvage_with_flip_at(bytes_.find("marker"));
  ASSERT_EQ(report.lost.size(), 1);
  EXPECT_EQ(report.lost.front().tree, "tree");
  EXPECT_EQ(report.records_copied, 20'000);
}

TEST_F(Salvage, OneDamagedSuperblockLosesNothing) {
  const SalvageReport report = salvage_with_flip_at(3);
  EXPECT_TRUE(report.lost.empty());
  EXPECT_EQ(report.records_copied, 20'001);
}

}  // namespace
}  // namespace deltaleaf::test
