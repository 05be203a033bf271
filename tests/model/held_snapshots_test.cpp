// Snapshots, cursors and transactions that stay open cost writers little, and stay right.
#include <malloc.h>

#include <deque>

#include "support/checked_cursor.h"
#include "support/store_fixture.h"
#include "support/workload.h"

namespace deltaleaf::test {
namespace {

constexpr std::size_t kValueSize = 100;

/// Every value that each numbered key has had. Moment m lies before put number m.
class Versions {
 public:
  explicit Versions(std::uint64_t keys) : puts_by_key_(keys) {}

  void put(Db& db, std::uint64_t key) {
    must(db.put(numbered_key(key), value_of_put(now()), kUnsynced));
    puts_by_key_[key].push_back(now());
    keys_.push_back(key);
  }

  [[nodiscard]] std::uint64_t now() const { return keys_.size(); }

  /// Reads around the keys that were put just before and just after the moment.
  void require_near(const Snapshot& snapshot, std::uint64_t moment) const {
    for (const std::uint64_t put : {moment, std::max<std::uint64_t>(moment, 1) - 1}) {
      const std::uint64_t key = keys_.at(put);
      require(must(snapshot.get(numbered_key(key))) == value_at(key, moment),
              "a snapshot's get shows its moment");
      require_scan(snapshot, moment, key, put == moment ? 1 : -1, 3);
    }
  }

  void require_all(const Snapshot& snapshot, std::uint64_t moment) const {
    require_scan(snapshot, moment, 0, 1, UINT64_MAX);
    require_scan(snapshot, moment, puts_by_key_.size() - 1, -1, UINT64_MAX);
  }

 private:
  /// One in 200 is large.
  static std::string value_of_put(std::uint64_t put) {
    return stamped_value(~put, put % 200 == 7 ? 5000 : kValueSize);
  }

  [[nodiscard]] std::string value_at(std::uint64_t key, std::uint64_t moment) const {
    const std::vector<std::uint64_t>& puts = puts_by_key_[key];
    const auto later = std::ranges::lower_bound(puts, moment);
    return later == puts.begin() ? stamped_value(key, kValueSize) : value_of_put(*(later - 1));
  }

  void require_scan(const Snapshot& snapshot, std::uint64_t moment, std::uint64_t key, int step,
                    std::uint64_t count) const {
    Cursor cursor = snapshot.cursor();
    step > 0 ? cursor.seek(numbered_key(key)) : cursor.seek_for_prev(numbered_key(key));
    for (; count > 0 && key < puts_by_key_.size(); --count, key += step) {
      must(cursor.status());
      require(cursor.key() == numbered_key(key) && cursor.value() == value_at(key, moment),
              "a snapshot's scan shows its moment");
      step > 0 ? cursor.next() : cursor.prev();
    }
    must(cursor.status());
    require(cursor.valid() == (key < puts_by_key_.size()), "a scan ends with the keys");
  }

  std::vector<std::vector<std::uint64_t>> puts_by_key_;
  std::vector<std::uint64_t> keys_;
};

class HeldSnapshots : public StoreTest {
 protected:
  [[nodiscard]] std::uint64_t host_bytes() const { return drive_->counters().host_bytes_written; }

  [[nodiscard]] Versions start_over(std::uint64_t keys) {
    recreate();
    load(db_, keys, kValueSize);
    random_ = Random(base_seed());
    return Versions(keys);
  }

  void require_inside_budget() const {
    const std::uint64_t peak = db_.stats().memory.peak;
    require(peak <= options_.memory_budget + kWorkingMemory,
            "memory stays inside the budget, but reached " + std::to_string(peak));
  }

  /// The host bytes of 60,000 puts, with a snapshot before every `gap`-th and `most` held.
  std::uint64_t host_bytes_beside(std::size_t most, std::uint64_t gap) {
    constexpr std::uint64_t kKeys = 40'000;
    options_.memory_budget = kMiB;
    options_.wal_size = 0;
    Versions versions = start_over(kKeys);
    std::deque<std::pair<Snapshot, std::uint64_t>> held;
    const std::uint64_t before = host_bytes();
    while (versions.now() < 60'000) {
      if (versions.now() % gap == 0) held.emplace_back(db_.snapshot(), versions.now());
      if (held.size() > most) held.pop_front();
      versions.put(db_, random_.below(kKeys));
    }
    must(db_.checkpoint());
    const std::uint64_t written = host_bytes() - before;
    for (const auto& [snapshot, moment] : held) versions.require_near(snapshot, moment);
    return written;
  }
};

TEST_F(HeldSnapshots, TenThousandStallNoPutAndEachReadsItsMoment) {
  constexpr std::uint64_t kKeys = 20'000;
  const std::uint64_t count = workload_size("DELTALEAF_TEST_SNAPSHOTS", 10'000);
  const auto bytes_of_a_put = [&](Versions& versions) {
    const std::uint64_t before = host_bytes();
    versions.put(db_, random_.below(random_.one_in(10) ? 4 : kKeys));
    return host_bytes() - before;
  };
  Versions versions = start_over(kKeys);
  std::uint64_t worst_alone = 0;
  while (versions.now() < 10'000) worst_alone = std::max(worst_alone, bytes_of_a_put(versions));

  versions = start_over(kKeys);
  std::vector<Snapshot> held;
  while (held.size() < count) {
    held.push_back(db_.snapshot());
    ASSERT_LE(bytes_of_a_put(versions), 3 * worst_alone) << "beside " << held.size();
  }
  must(db_.checkpoint());
  for (std::uint64_t moment = 0; moment < count; ++moment) {
    versions.require_near(held[moment], moment);
    if (moment % 3333 == 0) versions.require_all(held[moment], moment);
  }
  require_inside_budget();
  held.clear();
  must(db_.checkpoint());
  EXPECT_EQ(db_.stats().space.held_by_snapshots, 0);
  must(db_.verify());
}

TEST_F(HeldSnapshots, ASlidingWindowOf300AddsAtMostHalfToTheWrites) {
  const std::uint64_t alone = host_bytes_beside(0, 100);
  EXPECT_LE(host_bytes_beside(300, 100), alone * 3 / 2);
}

TEST_F(HeldSnapshots, ThreeHundredHeldForGoodAddAtMostHalfToTheWrites) {
  const std::uint64_t alone = host_bytes_beside(0, 200);
  EXPECT_LE(host_bytes_beside(300, 200), alone * 3 / 2);
}

TEST_F(HeldSnapshots, ManyOutliveManyTurnoversOfTheSmallestBuffer_threads) {
  constexpr std::uint64_t kKeys = 5000;
  for (const unsigned threads : {0, 2}) {
    options_.flush_threads = threads;
    Versions versions = start_over(kKeys);
    std::map<std::uint64_t, Snapshot> held;
    for (std::uint64_t round = workload_size("DELTALEAF_TEST_ROUNDS", 60); round > 0; --round) {
      held.emplace(versions.now(), db_.snapshot());
      for (auto puts = random_.between(1, 2000); puts > 0; --puts) {
        versions.put(db_, random_.below(kKeys));
      }
      // They end in any order.
      const auto chosen = std::next(held.begin(), static_cast<int>(random_.below(held.size())));
      versions.require_near(chosen->second, chosen->first);
      if (random_.one_in(3)) held.erase(chosen);
    }
    for (const auto& [moment, snapshot] : held) versions.require_all(snapshot, moment);
    require_inside_budget();
    must(db_.verify());
  }
}

TEST_F(HeldSnapshots, ACursorOverABurstOfAscendingKeysFlushesNoOtherBuffer) {
  constexpr std::uint64_t kKeys = 60'000;
  options_ = {.memory_budget = 256 * kMiB, .wal = false, .flush_threads = 0};
  const auto leaves_flushed = [&](bool with_cursor) {
    Versions versions = start_over(kKeys);
    // The burst goes to a tree of its own, after a part of the store that no put touches.
    const Tree burst = must(db_.create_tree("burst"));
    for (std::uint64_t key = 0; key < kKeys / 4; key += 50) versions.put(db_, key);
    std::optional<Cursor> cursor;
    if (with_cursor) cursor = db_.cursor();
    const std::string value(1000, 'v');
    for (std::uint64_t i = 0; i < 24'000; ++i) {
      must(db_.put(burst, numbered_key(i), value, kUnsynced));
    }
    int flushed = 0;
    for (std::uint64_t key = 0; key < kKeys / 4; key += 500) {
      flushed += must(db_.inspect(numbered_key(key))).log.empty() ? 0 : 1;
    }
    return flushed;
  };
  const int alone = leaves_flushed(false);
  EXPECT_LE(leaves_flushed(true), alone);
}

TEST_F(HeldSnapshots, TheyOutliveUndoneLoadsRangeRemovalsCompactAndShrink) {
  Model model = load(db_, 4000, kValueSize);
  std::vector<std::pair<Snapshot, Model>> held;
  const auto bulk_load = [&](bool commit) {
    BulkLoader loader = must(db_.begin_bulk_load());
    for (std::uint64_t key = random_.below(2); key < 4000; key += 2) {
      const std::string value = random_.bytes(key % 500 < 2 ? 6000 : 300);
      must(loader.put(numbered_key(key), value));
      if (commit) model.trees[""][numbered_key(key)] = value;
    }
    if (commit) must(loader.commit());
  };
  const auto remove_range = [&] {
    const std::uint64_t first = random_.below(2000);
    must(db_.remove_range({numbered_key(first), numbered_key(first + 1500)}));
    model.apply(
        {{Change::Kind::remove_range, "", numbered_key(first), numbered_key(first + 1500)}});
  };
  const std::vector<std::function<void()>> upheavals{
      [&] { bulk_load(false); }, remove_range, [&] { must(db_.compact()); },
      [&] { bulk_load(true); }, [&] { must(db_.shrink()); }};
  for (std::size_t round = 0; round < 2 * upheavals.size(); ++round) {
    SCOPED_TRACE("round " + std::to_string(round));
    // One snapshot sees pending deltas that later ones replace.
    held.emplace_back(db_.snapshot(), model);
    for (int i = 0; i < 300; ++i) {
      const std::string key = numbered_key(random_.below(4000));
      must(db_.put(key, model.trees[""][key] = random_.bytes(i % 100 == 0 ? 6000 : 50), kUnsynced));
    }
    held.emplace_back(db_.snapshot(), model);
    upheavals[round % upheavals.size()]();
    for (const auto& [snapshot, expected] : held) require_contents(snapshot, expected);
    require_intact(model);
  }
  held.clear();
  reopen();
  require_intact(model);
}

TEST_F(HeldSnapshots, ThousandsOfIdleCursorsStayInsideTheBudgetAndStillMove) {
  constexpr std::uint64_t kKeys = 40'000;
  const Records records = load(db_, kKeys, kValueSize).trees.at("");
  std::vector<CheckedCursor> cursors;
  for (int i = 0; i < 2400; ++i) {
    cursors.emplace_back(db_.cursor(), CursorOptions{}, records).seek(numbered_key(i * 16));
  }
  for (int round = 0; round < 2; ++round) {
    for (int i = 0; i < 5000; ++i) {
      must(db_.put(numbered_key(random_.below(kKeys)), random_.bytes(kValueSize), kUnsynced));
    }
    for (CheckedCursor& cursor : cursors) random_.one_in(2) ? cursor.next() : cursor.prev();
    require_inside_budget();
  }
}

/// The store is in a file, so that the heap holds no emulated blocks.
class IdleReaders : public testing::Test {
 protected:
  static constexpr std::uint64_t kKeys = 40'000;

  static std::int64_t heap() {
    return static_cast<std::int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd);
  }

  void SetUp() override {
    if (heap() == 0) GTEST_SKIP() << "a sanitizer has replaced malloc";
    load(db_, kKeys, kValueSize);
  }

  /// Opens readers with a put after each, and bounds the memory that they take past the budget.
  template <class Open>
  void expect_small(std::int64_t count, std::int64_t own_bytes, const Open& open) {
    std::vector<decltype(open())> readers;
    readers.reserve(count);
    const std::int64_t before = heap();
    for (std::int64_t i = 0; i < count; ++i) {
      readers.push_back(open());
      must(db_.put(any_key(), random_.bytes(kValueSize), kUnsynced));
    }
    EXPECT_LE((heap() - before) / count, 1024 + own_bytes);
    EXPECT_LE(db_.stats().memory.peak, kMiB + kWorkingMemory);
  }

  std::string any_key() { return numbered_key(random_.below(kKeys)); }

  Random random_{base_seed()};
  TempDir dir_;
  Db db_ = must(
      Db::open(dir_ / "store", {.memory_budget = kMiB, .direct_io = false, .flush_threads = 0}));
};

TEST_F(IdleReaders, ASnapshotTakesAKibibyte) {
  expect_small(8000, 0, [&] { return db_.snapshot(); });
}

TEST_F(IdleReaders, ACursorTakesAKibibyteAndItsRecord) {
  expect_small(1000, 8 + kValueSize, [&] {
    Cursor cursor = db_.cursor();
    cursor.seek(any_key());
    // Some have scanned far enough to read ahead.
    for (int steps = random_.one_in(10) ? 2000 : 1; steps > 0; --steps) cursor.next();
    must(cursor.status());
    return cursor;
  });
}

TEST_F(IdleReaders, ATransactionTakesAKibibyteAndItsReadSet) {
  expect_small(4000, 8 + kValueSize, [&] {
    Transaction transaction = db_.begin_transaction();
    must(transaction.get(any_key()));
    return transaction;
  });
}

using PinnedSpace = StoreTest;

TEST_F(PinnedSpace, StaysBoundedWithShortSnapshotsBesideALongOne) {
  const Model first = fill(db_, 2000, 200);
  must(db_.checkpoint());
  const Snapshot long_one = db_.snapshot();
  std::deque<Snapshot> short_ones;
  for (std::uint64_t round = 1; round <= 60; ++round) {
    if (round > 3) short_ones.push_back(db_.snapshot());
    if (short_ones.size() > 3) short_ones.pop_front();
    fill(db_, 2000, 200, round);
  }
  must(db_.checkpoint());
  EXPECT_LT(db_.stats().space.held_by_snapshots, 16 * db_.stats().space.live);
  require_contents(long_one, first);
}

TEST_F(PinnedSpace, OutlastsARangeRemovalThatIsUndone) {
  Model model = fill(db_, 3000, 200);
  must(db_.checkpoint());
  const std::uint64_t page = must(db_.inspect(numbered_key(1500))).page.block;
  must(db_.close());
  write_blocks(*drive_, page, std::string(kBlockSize, 'x'));
  db_ = must(Db::open(drive_, options_));
  const Snapshot snapshot = db_.snapshot();
  must_fail(db_.remove_range({numbered_key(100), numbered_key(1500)}), ErrorCode::corruption);
  for (const std::uint64_t number : {20, 21}) {
    must(db_.put(numbered_key(number), "new"));
    must(db_.checkpoint());
  }
  fill(db_, 1000, 200, 7);
  EXPECT_EQ(must(snapshot.get(numbered_key(2900))), model.trees[""][numbered_key(2900)]);
}

}  // namespace
}  // namespace deltaleaf::test
