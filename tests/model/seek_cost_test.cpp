// A read or a seek costs what the live keys cost, whatever was removed or overwritten before it.
#include "support/store_fixture.h"

namespace deltaleaf::test {
namespace {

/// Where jobs join, and where they leave.
enum class Order : std::uint8_t { queue, reversed_queue, stack, priority };
/// What a pop reads and writes through.
enum class Through : std::uint8_t { db, a_transaction_each, one_transaction, db_beside_snapshot };

/// Far below the thousands of removes that lie before each seek.
constexpr std::uint64_t kMostSkippedEach = 64;

class SeekCost : public StoreTest {
 protected:
  SeekCost() {
    // Every delta of a test fits in the buffer, so no flush clears the removes away by chance.
    options_ = {.memory_budget = 64 * kMiB, .wal = false, .flush_threads = 0};
    recreate();
  }

  /// Runs `step` many times, and bounds the work in each quarter.
  void expect_flat(std::uint64_t steps, const std::function<void()>& step) {
    for (int quarter = 0; quarter < 4; ++quarter) {
      const Stats before = db_.stats();
      for (std::uint64_t i = 0; i < steps / 4; ++i) step();
      const Stats after = db_.stats();
      ASSERT_LE(after.deltas_skipped - before.deltas_skipped, kMostSkippedEach * steps / 4)
          << "in quarter " << quarter;
      const auto lookups = [](const Stats& stats) { return stats.cache_hits + stats.cache_misses; };
      ASSERT_LE(lookups(after) - lookups(before), 6 * steps / 4) << "in quarter " << quarter;
    }
  }
};

class Pops : public SeekCost,
             public testing::WithParamInterface<std::tuple<Order, Through, std::uint64_t>> {
 protected:
  static Order order() { return std::get<Order>(GetParam()); }
  static bool from_the_end() { return order() == Order::reversed_queue || order() == Order::stack; }

  std::string next_key() {
    ++pushed_;
    if (order() == Order::priority)
      return numbered_key((pushed_ + random_.below(500)) << 20 | pushed_);
    return numbered_key(order() == Order::reversed_queue ? ~pushed_ : pushed_);
  }

  static std::string require_head(Cursor cursor, const Records& jobs) {
    from_the_end() ? cursor.last() : cursor.first();
    must(cursor.status());
    const auto& [key, value] = from_the_end() ? *jobs.rbegin() : *jobs.begin();
    require(cursor.key() == key && cursor.value() == value, "a pop finds the head of the queue");
    return key;
  }

  /// `in` is the Db or a transaction.
  template <class Writer, class... Durability>
  void push(Writer& in, Durability... durability) {
    const std::string key = next_key();
    must(in.put(key, jobs_[key] = stamped_value(pushed_, 40), durability...));
  }

  template <class Writer, class... Durability>
  void pop_and_push(Writer& in, Durability... durability) {
    const std::string key = require_head(in.cursor(), jobs_);
    must(in.remove(key, durability...));
    jobs_.erase(key);
    // Only this look at the job below passes over all that a stack has given up.
    if (order() == Order::stack) require_head(in.cursor(), jobs_);
    push(in, durability...);
  }

  Records jobs_;
  std::uint64_t pushed_ = 0;
};

TEST_P(Pops, CostTheSameHoweverManyCameBefore) {
  const std::uint64_t pops = workload_size("DELTALEAF_TEST_POPS", 6000);
  while (jobs_.size() < std::get<std::uint64_t>(GetParam())) push(db_, kUnsynced);
  must(db_.checkpoint());
  switch (std::get<Through>(GetParam())) {
    case Through::db: expect_flat(pops, [&] { pop_and_push(db_, kUnsynced); }); break;
    case Through::a_transaction_each:
      expect_flat(pops, [&] {
        Transaction transaction = db_.begin_transaction();
        pop_and_push(transaction);
        must(transaction.commit(kUnsynced));
      });
      break;
    case Through::one_transaction: {
      Transaction transaction = db_.begin_transaction();
      expect_flat(pops, [&] { pop_and_push(transaction); });
      must(transaction.commit(kUnsynced));
      break;
    }
    case Through::db_beside_snapshot: {
      const Snapshot old = db_.snapshot();
      const Records old_jobs = jobs_;
      expect_flat(pops, [&] {
        pop_and_push(db_, kUnsynced);
        require_head(old.cursor(), old_jobs);
      });
      EXPECT_TRUE(read_records(old.cursor()) == old_jobs);
    }
  }
  require_intact({.trees = {{"", jobs_}}});
}

std::string name_of_pops(const testing::TestParamInfo<Pops::ParamType>& test) {
  constexpr std::array kOrders{"queue", "reversed", "stack", "priority"};
  constexpr std::array kThrough{"db", "transactions", "one_transaction", "old_snapshot"};
  const auto [order, through, depth] = test.param;
  return std::string(kOrders.at(static_cast<int>(order))) + "_of_" + std::to_string(depth) + "_" +
         kThrough.at(static_cast<int>(through));
}

INSTANTIATE_TEST_SUITE_P(
    Model, Pops,
    testing::Combine(testing::Values(Order::queue, Order::reversed_queue, Order::stack,
                                     Order::priority),
                     testing::Values(Through::db, Through::a_transaction_each,
                                     Through::one_transaction, Through::db_beside_snapshot),
                     testing::Values(std::uint64_t{100}, std::uint64_t{10'000})),
    name_of_pops);

TEST_F(SeekCost, ASnapshotReadsAHotKeyWithoutPassingItsNewerVersions) {
  for (const char* key : {"a", "hot", "z"}) must(db_.put(key, "first", kUnsynced));
  std::vector<std::pair<Snapshot, std::string>> held;
  std::string newest = "first";
  for (std::uint64_t i = 0; i < 15'000; ++i) {
    if (i % 5000 == 0) held.emplace_back(db_.snapshot(), newest);
    must(db_.put("hot", newest = numbered_key(i), kUnsynced));
  }
  held.emplace_back(db_.snapshot(), newest);
  for (const auto& reader : held) {
    const Snapshot& snapshot = reader.first;
    expect_flat(200,
                [&] { require(must(snapshot.get("hot")) == reader.second, "a get is right"); });
    expect_flat(200, [&] {
      Cursor cursor = snapshot.cursor();
      cursor.seek("b");
      require(cursor.value() == reader.second, "a seek is right");
      cursor.next();
      cursor.prev();
      require(cursor.value() == reader.second, "a step back is right");
    });
  }
}

// The other tests would pass with a counter that never moves.
TEST_F(SeekCost, TheCounterSeesRemovesThatAScanStepsOver) {
  load(db_, 1000, 40);
  for (std::uint64_t key = 1; key < 1000; key += 2) must(db_.remove(numbered_key(key), kUnsynced));
  const std::uint64_t before = db_.stats().deltas_skipped;
  EXPECT_EQ(read_records(db_.cursor()).size(), 500);
  EXPECT_GT(db_.stats().deltas_skipped, before);
}

}  // namespace
}  // namespace deltaleaf::test
