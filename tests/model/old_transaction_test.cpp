// A transaction with a small read set fails only on a real conflict, however old it is.
#include "support/store_fixture.h"

namespace deltaleaf::test {
namespace {

enum class Traffic : std::uint8_t { puts, huge_batches, range_removals, bulk_loads };

/// The store holds the even keys below 8,000. Transactions read among the first 200 numbers, and
/// the traffic changes those from 200 on, in the same leaf and in others.
class OldTransaction : public StoreTest, public testing::WithParamInterface<Traffic> {
 protected:
  OldTransaction() { load(db_, 4000, 100, 2); }

  /// Reads key 10, the missing key 21, and all from 100 to 120.
  Transaction begin() {
    Transaction transaction = db_.begin_transaction();
    must(transaction.get(numbered_key(10)));
    must(transaction.get(numbered_key(21)));
    const CursorOptions range{.lower_bound = numbered_key(100), .upper_bound = numbered_key(120)};
    require(!read_records(transaction.cursor(range)).empty(), "the range holds keys");
    must(transaction.put(numbered_key(0), outcome_ = random_.bytes(20)));
    return transaction;
  }

  std::string other_key() { return numbered_key(200 + random_.below(100'000)); }

  void write_a_huge_batch() {
    WriteBatch batch;
    for (std::size_t size = 200; size < db_.max_batch_size(); size += 8 + 16 + 8) {
      batch.put(other_key(), random_.bytes(8));
    }
    must(db_.write(batch, kUnsynced));
  }

  void load_elsewhere(bool commit) {
    BulkLoader loader = must(db_.begin_bulk_load());
    for (std::uint64_t key = 200; key < 2000; ++key) must(loader.put(numbered_key(key), "loaded"));
    if (commit) must(loader.commit());
  }

  void write_elsewhere() {
    for (std::uint64_t round = 0; round < 4; ++round) {
      switch (GetParam()) {
        case Traffic::puts:
          for (int i = 0; i < 3000; ++i) must(db_.put(other_key(), random_.bytes(80), kUnsynced));
          break;
        case Traffic::huge_batches: write_a_huge_batch(); break;
        case Traffic::range_removals:
          must(db_.put(numbered_key(200), "to remove", kUnsynced));
          must(db_.remove_range({numbered_key(200), numbered_key(1000 * (round + 1))}));
          must(db_.put(must(db_.create_tree("other")), "key", "value", kUnsynced));
          must(db_.drop_tree("other"));
          break;
        case Traffic::bulk_loads: load_elsewhere(round % 2 == 0);
      }
    }
  }

  std::string outcome_;
};

TEST_P(OldTransaction, CommitsBehindAnyWritesElsewhere) {
  Transaction transaction = begin();
  for (int i = 0; i < 3; ++i) {
    write_elsewhere();
    for (const std::uint64_t neighbour : {9, 11, 20, 22, 99, 120}) {
      must(db_.put(numbered_key(neighbour), random_.bytes(10), kUnsynced));
    }
  }
  EXPECT_EQ(must(transaction.get(numbered_key(10))), stamped_value(10, 100));
  must(transaction.commit());
  EXPECT_EQ(must(db_.get(numbered_key(0))), outcome_);
  must(db_.verify());
}

TEST_P(OldTransaction, FailsOnARealChangeAmongThem) {
  const std::map<std::string, std::function<Status()>> changes{
      {"a changed value", [&] { return db_.put(numbered_key(10), "changed"); }},
      {"a key that was missing", [&] { return db_.put(numbered_key(21), "new"); }},
      {"a new key in a gap", [&] { return db_.put(numbered_key(105), "new"); }},
      {"a removed key", [&] { return db_.remove(numbered_key(110)); }},
      {"a removed range", [&] { return db_.remove_range({numbered_key(118), numbered_key(130)}); }},
      {"a loaded key", [&] {
         BulkLoader loader = must(db_.begin_bulk_load());
         must(loader.put(numbered_key(107), "loaded"));
         return loader.commit();
       }}};
  for (const auto& [name, change] : changes) {
    SCOPED_TRACE(name);
    Transaction transaction = begin();
    must(change());
    write_elsewhere();
    must_fail(transaction.commit(), ErrorCode::conflict);
    EXPECT_NE(must(db_.get(numbered_key(0))), outcome_);
  }
}

std::string name_of_traffic(const testing::TestParamInfo<Traffic>& test) {
  constexpr std::array kNames{"puts", "huge_batches", "range_removals", "bulk_loads"};
  return kNames.at(static_cast<int>(test.param));
}

INSTANTIATE_TEST_SUITE_P(Model, OldTransaction,
                         testing::Values(Traffic::puts, Traffic::huge_batches,
                                         Traffic::range_removals, Traffic::bulk_loads),
                         name_of_traffic);

}  // namespace
}  // namespace deltaleaf::test
