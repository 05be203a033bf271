#include <gtest/gtest.h>

#include "support/store_fixture.h"

namespace deltaleaf::test {
namespace {

using namespace std::chrono_literals;

using Batch = StoreTest;

TEST_F(Batch, ItIsWalkedInOrderAndTakesAnothersChanges) {
  WriteBatch batch;
  batch.put(Tree{3}, "a", "1", 5s);
  WriteBatch more;
  more.merge("b", "2");
  more.remove("c");
  more.remove_range({"d", "e"});
  more.remove_range(Tree{3}, {"f"});
  batch.append(more);
  batch.append(batch);
  EXPECT_EQ(batch.size(), 10);
  std::string seen;
  must(batch.for_each([&](const WriteBatch::Change& change) {
    seen += std::to_string(static_cast<int>(change.type)) + std::to_string(change.tree.id);
    seen.append(change.key).append(change.value).append(change.end.value_or("-"));
    seen += std::to_string(change.expiry.ttl.count()) + " ";
  }));
  const std::string once = "03a1-5000 20b2-0 10c-0 30de0 33f-0 ";
  EXPECT_EQ(seen, once + once);
  more.put("key", "", -1s);
  batch.append(more);
  must_fail(db_.write(batch), ErrorCode::invalid_argument, "negative");
}

TEST_F(Batch, OneOfTenBudgetsIsWholeOrAbsentAfterACutAtAnyWrite) {
  const Model before = fill(db_, 2000, 100);
  must(db_.sync());
  Model after = before;
  WriteBatch batch;
  batch.remove_range({numbered_key(100), numbered_key(1000)});
  after.apply({{Change::Kind::remove_range, "", numbered_key(100), numbered_key(1000)}});
  for (std::uint64_t i = 0; i < 10 * options_.memory_budget / 2000; ++i) {
    const Change put{Change::Kind::put, "", numbered_key(500 + i), stamped_value(i, 2000)};
    batch.put(put.key, *put.value);
    after.apply({put});
  }
  std::array<std::uint64_t, 2> outcomes{};
  drive_->set_observer([&](const IoEvent& event) {
    if (event.kind != IoKind::write && event.kind != IoKind::flush) return;
    const Db cut = must(
        Db::open(crashed_copy(*drive_, Survival::random, random_.next()), read_only(options_)));
    const Model found = read_model(cut.snapshot());
    EXPECT_TRUE(found == before || found == after);
    ++outcomes.at(found == after ? 1 : 0);
  });
  must(db_.write(batch));
  drive_->set_observer({});
  EXPECT_GT(outcomes[0], 100);
  EXPECT_GT(outcomes[1], 0);
  EXPECT_LE(db_.stats().memory.peak, options_.memory_budget);
  crash();
  require_intact(after);
}

TEST_F(Batch, ALargeTransactionChecksItsReads) {
  for (const bool loses : {true, false}) {
    Transaction transaction = db_.begin_transaction();
    static_cast<void>(must(transaction.get("read")));
    for (std::uint64_t i = 0; i < 20'000; ++i)
      must(transaction.put(numbered_key(i), stamped_value(i, 100)));
    must(db_.put(loses ? "read" : "other", ""));
    loses ? must_fail(transaction.commit(), ErrorCode::conflict) : must(transaction.commit());
    EXPECT_EQ(read_records(db_.cursor()).size(), loses ? 1 : 20'002);
  }
}

TEST_F(Batch, SavepointsNest) {
  must(db_.put("stored", "0"));
  Transaction transaction = db_.begin_transaction();
  must_fail(transaction.rollback_to_savepoint(), ErrorCode::not_found, "savepoint");
  must(transaction.merge("stored", "1"));
  must(transaction.set_savepoint());
  must(transaction.merge("stored", "2"));
  must(transaction.set_savepoint());
  must(transaction.remove_range({}));
  must(transaction.put("new", ""));
  must(transaction.rollback_to_savepoint());
  std::string value;
  EXPECT_TRUE(must(transaction.get_into("stored", value)));
  EXPECT_EQ(value, "012");
  must(transaction.rollback_to_savepoint());
  must(transaction.commit());
  EXPECT_FALSE(must(db_.snapshot().get_into("new", value)));
  EXPECT_TRUE(must(db_.snapshot().get_into("stored", value)));
  EXPECT_EQ(value, "01");
}

}  // namespace
}  // namespace deltaleaf::test
