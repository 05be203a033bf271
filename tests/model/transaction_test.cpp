#include "support/store_fixture.h"

namespace deltaleaf::test {
namespace {

class Transactions : public StoreTest {
 protected:
  void SetUp() override {
    for (const char* key : {"b", "d", "f", "x"}) must(db_.put(key, "old"));
  }

  /// How a commit ends if the transaction does `read` and writes, and `rival` comes between.
  Status race(const std::function<void(Transaction&)>& read, const std::function<Status()>& rival) {
    Transaction transaction = db_.begin_transaction();
    read(transaction);
    must(transaction.put("result", "written"));
    must(rival());
    Status status = transaction.commit();
    EXPECT_EQ(must(db_.get("result")).has_value(), status.ok());
    must(db_.remove("result"));
    return status;
  }

  static void get_d(Transaction& transaction) { must(transaction.get("d")); }
};

TEST_F(Transactions, WriteSkewIsRefused) {
  Transaction first = db_.begin_transaction();
  Transaction second = db_.begin_transaction();
  EXPECT_TRUE(must(first.get("d")));
  EXPECT_TRUE(must(second.get("b")));
  must(first.remove("b"));
  must(second.remove("d"));
  must(first.commit());
  must_fail(second.commit(), ErrorCode::conflict);
  EXPECT_TRUE(must(db_.get("d")));
}

TEST_F(Transactions, AMissingKeyCountsAsRead) {
  must_fail(race([](Transaction& t) { must(t.get("c")); }, [&] { return db_.put("c", "new"); }),
            ErrorCode::conflict);
}

TEST_F(Transactions, TheGapsThatACursorPassesCountAsRead) {
  const auto forward = [](Transaction& t) {
    Cursor cursor = t.cursor({.upper_bound = "h"});
    for (cursor.seek("a"); cursor.valid();) cursor.next();
  };
  const auto backward = [](Transaction& t) {
    Cursor cursor = t.cursor({.lower_bound = "a"});
    for (cursor.seek_for_prev("h"); cursor.valid();) cursor.prev();
  };
  for (const auto& scan : {+forward, +backward}) {
    for (const char* phantom : {"a", "c", "g"}) {
      must_fail(race(scan, [&] { return db_.put(phantom, "new"); }), ErrorCode::conflict);
      must(db_.remove(phantom));
    }
    must(race(scan, [&] { return db_.put("x", "outside"); }));
  }
}

TEST_F(Transactions, AnEmptyScanCountsAsRead) {
  must_fail(race([](Transaction& t) { t.cursor({.prefix = "q"}).first(); },
                 [&] { return db_.put("queue", "new"); }),
            ErrorCode::conflict);
}

TEST_F(Transactions, OtherKeysAndOtherTreesCauseNoConflict) {
  const Tree other = must(db_.create_tree("other"));
  must(race(get_d, [&] { return db_.put("f", "new"); }));
  must(race(get_d, [&] { return db_.put(other, "d", "new"); }));
}

TEST_F(Transactions, RangeRemovalsBulkLoadsAndDropsConflict) {
  must_fail(race(get_d, [&] { return db_.remove_range({"c", "e"}); }), ErrorCode::conflict);
  const auto load = [&] {
    BulkLoader loader = must(db_.begin_bulk_load());
    must(loader.put("d", "loaded"));
    return loader.commit();
  };
  must_fail(race(get_d, load), ErrorCode::conflict);
  const Tree tree = must(db_.create_tree("tree"));
  must(db_.put(tree, "key", "value"));
  must_fail(race([&](Transaction& t) { must(t.get(tree, "key")); },
                 [&] { return db_.drop_tree("tree"); }),
            ErrorCode::conflict);
}

TEST_F(Transactions, AConflictIsRememberedBehindFarMoreWritesThanFitInMemory) {
  const auto flood = [&] {
    must(db_.put("d", "new"));
    fill(db_, 100'000, 8);
    return Status{};
  };
  must_fail(race(get_d, flood), ErrorCode::conflict);
  must(race([](Transaction&) {}, flood));
  EXPECT_LE(db_.stats().memory.peak, options_.memory_budget);
}

TEST_F(Transactions, OneThatOnlyReadsNeverConflicts) {
  Transaction transaction = db_.begin_transaction();
  get_d(transaction);
  must(db_.put("d", "new"));
  must(transaction.commit());
}

TEST_F(Transactions, OneThatHasEndedRefusesCalls) {
  Transaction transaction = db_.begin_transaction();
  must(transaction.put("d", "new"));
  Cursor cursor = transaction.cursor();
  transaction.rollback();
  must_fail(transaction.put("d", "newer"), ErrorCode::closed);
  must_fail(transaction.get("d"), ErrorCode::closed);
  must_fail(transaction.commit(), ErrorCode::closed);
  cursor.first();
  must_fail(cursor.status(), ErrorCode::closed);
  EXPECT_TRUE(must(db_.get("d")) == "old");
}

TEST_F(Transactions, OneIsAtomicAcrossTreesAndDurable) {
  const Tree tree = must(db_.create_tree("tree"));
  const std::string large = random_.bytes(kMiB);
  Transaction transaction = db_.begin_transaction();
  must(transaction.remove("d"));
  must(transaction.put(tree, "d", large));
  EXPECT_TRUE(must(transaction.get(tree, "d")) == large);
  EXPECT_FALSE(must(db_.get(tree, "d")));
  must(transaction.commit());
  crash();
  require_intact({{{"", {{"b", "old"}, {"f", "old"}, {"x", "old"}}}, {"tree", {{"d", large}}}}});
}

using Trees = StoreTest;

TEST_F(Trees, ADroppedTreeNeverComesBack) {
  const Tree old = must(db_.create_tree("tree"));
  must(db_.put(old, "key", "old"));
  const Snapshot before = db_.snapshot();
  must(db_.drop_tree("tree"));
  EXPECT_TRUE(must(before.get(old, "key")) == "old");
  must_fail(db_.open_tree("tree"), ErrorCode::not_found);
  must_fail(db_.drop_tree("tree"), ErrorCode::not_found);
  crash();

  EXPECT_NE(must(db_.create_tree("tree")).id, old.id);
  WriteBatch batch;
  batch.put("key", "value");
  batch.put(old, "key", "value");
  must_fail(db_.write(batch), ErrorCode::not_found);
  require_intact({{{"", {}}, {"tree", {}}}});
}

TEST_F(Trees, AnIdThatWasNeverGivenOutIsRefused) {
  for (const std::uint32_t id : {1U, 2U, 1000U, UINT32_MAX - 1, UINT32_MAX}) {
    must_fail(db_.put(Tree{id}, "key", "value"), ErrorCode::not_found);
    must_fail(db_.remove_range(Tree{id}, {}), ErrorCode::not_found);
  }
  require_intact({});
}

TEST_F(Trees, HundredsOfThemKeepTheirKeysApart) {
  Model model;
  for (int i = 0; i < 600; ++i) {
    const std::string name = "tree" + std::to_string(i);
    const Tree tree = must(db_.create_tree(name));
    for (const std::string& key : {std::string(), std::string(kMaxKeySize, '\xff')}) {
      must(db_.put(tree, key, model.trees[name][key] = name, kUnsynced));
    }
  }
  for (int i = 0; i < 600; i += 51) {
    must(db_.drop_tree("tree" + std::to_string(i)));
    model.trees.erase("tree" + std::to_string(i));
  }
  reopen();
  require_intact(model);
}

}  // namespace
}  // namespace deltaleaf::test
