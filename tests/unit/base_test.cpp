#include <gtest/gtest.h>

#include <latch>
#include <numeric>
#include <random>

#include "base/epochs.h"
#include "base/head_search.h"
#include "base/key_sort.h"
#include "base/worker_pool.h"
#include "memory/pool.h"
#include "space/block_set.h"

namespace deltaleaf::internal {
namespace {

TEST(Pool, KeepsAllocationsApartAndGetsAllItsRoomBack) {
  Pool pool(kMiB);
  std::mt19937 random(1);
  std::vector<std::pair<Buffer, char>> held(64);
  for (int step = 0; step < 20000; ++step) {
    auto& [buffer, fill] = held[random() % held.size()];
    ASSERT_EQ(view_of(buffer.span()).find_first_not_of(fill), std::string_view::npos);
    buffer = Buffer(pool, 1 + random() % 8000);
    fill = static_cast<char>(step);
    std::ranges::fill(buffer.span(), fill);
  }
  held.clear();
  EXPECT_EQ(pool.used(), 0);
  const Buffer whole(pool, kMiB - Pool::kOverhead);
  EXPECT_EQ(pool.spilled(), 0);
}

TEST(Pool, EvictsBeforeItSpills) {
  Pool pool(64 * kKiB);
  Buffer evictable(pool, 40 * kKiB);
  pool.arena().set_evictor([&](std::size_t) { return std::exchange(evictable, {}).size() != 0; });
  const Buffer first(pool, 40 * kKiB);
  EXPECT_EQ(evictable.size(), 0);
  EXPECT_EQ(pool.spilled(), 0);
  const Buffer second(pool, 40 * kKiB);
  EXPECT_EQ(pool.spilled(), 40 * kKiB + Pool::kOverhead);
  EXPECT_GT(pool.peak(), pool.capacity());
}

TEST(Epochs, DoNotPassAThreadThatIsInside) {
  Epochs epochs;
  Epochs::Guard guard = epochs.enter();
  const std::uint64_t unlinked = epochs.stamp();
  epochs.advance();
  EXPECT_LT(epochs.advance(), unlinked + 2);
  guard = {};
  EXPECT_GE(epochs.advance(), unlinked + 2);
}

/// Runs until it is let go.
struct HeldJob final : WorkerPool::Job {
  void run() noexcept override {
    begun.count_down();
    let_go.wait();
    ended = true;
  }

  std::latch begun{1};
  std::latch let_go{1};
  bool ended = false;
};

TEST(WorkerPool, GivesBackAQueuedJobAndWaitsForARunningOne) {
  HeldJob running;
  HeldJob queued;
  WorkerPool workers("test", 1);
  ASSERT_TRUE(workers.submit(running));
  running.begun.wait();
  EXPECT_TRUE(workers.submit(queued));
  EXPECT_TRUE(workers.withdraw(queued));
  running.let_go.count_down();
  EXPECT_FALSE(workers.withdraw(running));
  EXPECT_TRUE(running.ended);
  workers.stop();
  EXPECT_FALSE(queued.ended);
  EXPECT_FALSE(workers.submit(queued));
  EXPECT_FALSE(WorkerPool("test", 0).submit(queued));
}

TEST(KeySort, AgreesWithAStableSort) {
  std::mt19937 random(2);
  for (const std::size_t count : {0, 1, 2, 47, 48, 3000}) {
    std::vector<std::string> keys(count, "shared");
    for (std::string& key : keys) {
      for (std::size_t n = random() % 8; n > 0; --n) key += "\0a\xff"[random() % 3];
    }
    std::vector<std::uint32_t> expected(count);
    std::iota(expected.begin(), expected.end(), 0);
    const auto key_of = [&](std::uint32_t item) { return std::string_view(keys[item]); };
    std::ranges::stable_sort(expected, {}, key_of);
    std::vector<SortEntry> entries(count);
    std::vector<SortEntry> spare(count);
    sort_by_key(entries, spare, key_of);
    EXPECT_TRUE(std::ranges::equal(entries, expected, {}, item_of)) << count;
  }
}

TEST(HeadSearch, BothPathsCountUnsignedHeads) {
  std::vector<std::uint32_t> heads(3 * kHeadsPerGroup);
  for (std::size_t i = 0; i < heads.size(); ++i)
    heads[i] = static_cast<std::uint32_t>(i * 0x5000000);
  for (const CountBelow count_below : {count_below_portable, best_count_below()}) {
    for (std::size_t i = 0; i < heads.size(); ++i) {
      EXPECT_EQ(count_below(heads.data(), 3, heads[i]), i);
      EXPECT_EQ(count_below(heads.data(), 3, heads[i] + 1), i + 1);
    }
  }
}

TEST(BlockSet, RunsCrossChunksAndCopiesStayAsTheyWere) {
  Pool pool(kMiB);
  BlockSet blocks(pool);
  constexpr std::uint64_t kChunk = 32768;
  const internal::Run across{Address{kChunk - 70}, 200};
  blocks.add(across);
  const BlockSet copy = blocks;
  blocks.remove({across.start + 10, 100});
  blocks.add({Address{5 * kChunk}, 1});

  EXPECT_EQ(copy.count(), 200);
  EXPECT_EQ(copy.next_run(Address{0}).blocks, 200);
  EXPECT_EQ(blocks.count(), 101);
  EXPECT_EQ(blocks.next_run(across.start + 10).start, across.start + 110);
  EXPECT_EQ(blocks.end(), 5 * kChunk + 1);
  blocks.remove(copy);
  EXPECT_EQ(blocks.count(), 1);
  EXPECT_FALSE(blocks.intersects(across));
}

}  // namespace
}  // namespace deltaleaf::internal
