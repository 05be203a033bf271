#include <gtest/gtest.h>

#include <thread>

#include "support/store_fixture.h"

namespace deltaleaf::test {
namespace {

class RangeRemoval : public StoreTest {
 protected:
  Tree load_tree(const std::string& name, std::uint64_t count) {
    BulkLoader loader = must(db_.begin_bulk_load());
    const Tree tree = must(loader.create_tree(name));
    for (std::uint64_t i = 0; i < count; ++i)
      must(loader.put(tree, numbered_key(i), stamped_value(i, 100)));
    must(loader.commit());
    return tree;
  }

  /// Leaves deltas pending all over the default tree, and gives how much memory they take.
  std::uint64_t scatter_deltas() {
    options_.memory_budget = 32 * kMiB;
    options_.wal_size = 0;
    reopen();
    load(db_, 200'000, 100);
    for (int i = 0; i < 20'000; ++i)
      must(db_.put(numbered_key(random_.below(180'000)), "new", kUnsynced));
    return db_.stats().memory.deltas;
  }
};

TEST_F(RangeRemoval, ItKeepsItsPlaceInABatch) {
  must(db_.put("b", "old"));
  WriteBatch batch;
  batch.put("a", "1");
  batch.put("c", "1");
  batch.remove_range({"b", "d"});
  batch.merge("b", "2");
  batch.put("d", "2");
  must(db_.write(batch));
  for (int round = 0; round < 3; ++round) {
    EXPECT_EQ(read_records(db_.cursor()), (Records{{"a", "1"}, {"b", "2"}, {"d", "2"}}));
    round == 0 ? crash() : reopen();
  }
}

TEST_F(RangeRemoval, NothingOutsideIsFlushedAndNoTransactionFails) {
  const std::uint64_t pending = scatter_deltas();
  Transaction transaction = db_.begin_transaction();
  static_cast<void>(must(transaction.get(numbered_key(5))));
  must(transaction.put("mine", ""));
  const Tree tree = load_tree("log", 100'000);
  const Stats before = db_.stats();
  must(db_.remove_range(tree, {numbered_key(10), numbered_key(1000)}));
  must(db_.remove_range(tree, {numbered_key(2000), numbered_key(60'000)}));
  EXPECT_EQ(read_records(db_.cursor({.tree = tree})).size(), 100'000 - 990 - 58'000);
  must(db_.drop_tree("log"));
  const Stats after = db_.stats();
  EXPECT_LT(after.log_appends + after.rebases - before.log_appends - before.rebases, 6);
  EXPECT_GE(after.memory.deltas, pending);
  must(transaction.commit());
}

TEST_F(RangeRemoval, ATransactionThatReadInItFails) {
  fill(db_, 100, 10);
  Transaction transaction = db_.begin_transaction();
  static_cast<void>(must(transaction.get(numbered_key(50))));
  must(transaction.put("mine", ""));
  must(db_.remove_range({numbered_key(40), numbered_key(60)}));
  must_fail(transaction.commit(), ErrorCode::conflict);
}

TEST_F(RangeRemoval, WholeLeavesGoUnreadAlsoInABatch) {
  load(db_, 100'000, 100);
  reopen();
  WriteBatch batch;
  batch.remove_range({numbered_key(100), numbered_key(99'000)});
  EXPECT_LT(bytes_read_by([&] {
              must(db_.write(batch));
              EXPECT_EQ(read_records(db_.cursor()).size(), 1100);
              must(db_.checkpoint());
            }),
            600 * kKiB);
  EXPECT_LT(db_.stats().leaves, 10);
}

TEST_F(RangeRemoval, ATreeOfVeryManyTwigsGoesInPiecesAndIsGoneAtOnce) {
  options_.page_size = 4 * kKiB;
  recreate();
  const auto key_of = [](std::uint64_t i) { return std::string(900, 'k') + numbered_key(i); };
  const Tree tree = must(db_.create_tree("wide"));
  for (std::uint64_t i = 0; i < 8000; ++i) must(db_.put(tree, key_of(i), "", kUnsynced));
  must(db_.checkpoint());
  VerifyReport report;
  must(db_.verify(report));
  ASSERT_GT(report.inner_nodes, 300);

  std::vector<std::shared_ptr<FaultyDrive>> cuts;
  drive_->set_observer([&](const IoEvent& event) {
    if (event.kind == IoKind::flush && cuts.size() < 4)
      cuts.push_back(crashed_copy(*drive_, Survival::keep_all));
  });
  must(db_.drop_tree("wide"));
  drive_->set_observer({});
  require_intact({});
  ASSERT_EQ(cuts.size(), 4);
  for (const std::shared_ptr<FaultyDrive>& cut : cuts) {
    EXPECT_EQ(must(must(Db::open(cut, read_only(options_))).get(tree, key_of(7999))), std::nullopt);
    const Db db = must(Db::open(cut, options_));
    must(db.verify(report));
    EXPECT_EQ(report.records, 0);
  }
}

TEST_F(RangeRemoval, ALoadIntoANewTreeIsHiddenAndLetsOthersWrite) {
  BulkLoader loader = must(db_.begin_bulk_load());
  const Tree tree = must(loader.create_tree("new"));
  for (std::uint64_t i = 0; i < 20'000; ++i)
    must(loader.put(tree, numbered_key(i), stamped_value(i, 100)));
  must(db_.put("beside", "it"));
  must(db_.checkpoint());
  const Model beside{.trees = {{"", {{"beside", "it"}}}}};
  const Snapshot during = db_.snapshot();
  require_contents(during, beside);
  must_fail(db_.put(tree, "key", ""), ErrorCode::not_found);

  const auto backup = new_drive();
  must(db_.backup(backup));
  for (const std::shared_ptr<Device>& copy :
       std::initializer_list<std::shared_ptr<Device>>{backup, crashed_copy(*drive_)}) {
    const Db db = must(Db::open(copy, options_));
    VerifyReport report;
    must(db.verify(report));
    EXPECT_EQ(report.records, 1);
  }
  must(loader.commit());
  EXPECT_EQ(must(during.get(tree, numbered_key(0))), std::nullopt);
  EXPECT_TRUE(read_records(during.cursor({.tree = tree})).empty());
  crash();
  EXPECT_EQ(read_model(db_.snapshot()).trees["new"].size(), 20'000);
}

TEST_F(RangeRemoval, ALoadThatEndsShowsNothingOfAnothers) {
  BulkLoader first = must(db_.begin_bulk_load());
  must(first.put(must(first.create_tree("new")), "key", std::string(10'000, 'v')));
  BulkLoader second = must(db_.begin_bulk_load());
  for (std::uint64_t i = 0; i < 1000; ++i) must(second.put(numbered_key(i), stamped_value(i, 100)));
  must_fail(first.commit(), ErrorCode::locked);
  EXPECT_TRUE(read_records(db_.cursor()).empty());
}

TEST_F(RangeRemoval, ALoadLosesToWhoeverTakesItsName) {
  BulkLoader loader = must(db_.begin_bulk_load());
  must(loader.put(must(loader.create_tree("new")), "key", ""));
  must(db_.create_tree("new"));
  must_fail(loader.commit(), ErrorCode::conflict, "new");
  require_intact({.trees = {{"", {}}, {"new", {}}}});
}

TEST_F(RangeRemoval, LoadsDropsAndRangesRunBesideAWriter_threads) {
  options_.flush_threads = 2;
  reopen();
  Model model;
  std::jthread writer([&] { model = fill(db_, 30'000, 40); });
  for (int round = 0; round < 5; ++round) {
    const Tree tree = load_tree("passing", 5000);
    must(db_.remove_range(tree, {numbered_key(100), numbered_key(4000)}));
    EXPECT_EQ(read_records(db_.cursor({.tree = tree})).size(), 1100);
    must(db_.drop_tree("passing"));
  }
  writer.join();
  require_intact(model);
}

}  // namespace
}  // namespace deltaleaf::test
