// What a backup reads and writes, in bytes.

#include <cstdio>

#include "backup/fixture.h"

namespace deltaleaf::test {
namespace {

constexpr std::size_t kCostValueSize = 120;

class BackupCosts : public BackupLayoutTest {
 protected:
  struct Cost {
    double written = 0;
    double read_from_store = 0;
    double read_from_folder = 0;
  };

  void begin_with(std::uint64_t keys, std::size_t budget = Options{}.memory_budget,
                  TwigLogs twig_logs = TwigLogs::automatic) {
    options_ = {.memory_budget = budget, .twig_logs = twig_logs, .compression = GetParam()};
    // Only a small budget would give the threads work, and they would do it in any order.
    if (budget != Options{}.memory_budget) options_.flush_threads = 0;
    recreate();
    keys_ = keys;
    for (std::uint64_t i = 0; i < keys_; ++i) change(i);
    reopen();
    full_ = measure();
  }

  void change(std::uint64_t key) {
    put(numbered_key(key), half_empty_value(random_.next(), kCostValueSize));
  }
  void change_a_range() {
    const std::uint64_t first = random_.below(keys_ - keys_ / 100);
    for (std::uint64_t i = 0; i < keys_ / 100; ++i) change(first + i);
  }
  void change_at_random() {
    for (std::uint64_t i = 0; i < keys_ / 100; ++i) change(random_.below(keys_));
  }

  Cost measure() {
    calls_.bytes_read = calls_.bytes_written = 0;
    const std::uint64_t read = bytes_read_by([&] { must(add_backup(db_, folder_)); });
    return {static_cast<double>(calls_.bytes_written), static_cast<double>(read),
            static_cast<double>(calls_.bytes_read)};
  }

  /// In percent of the full backup's. With a `label` it prints them, for the manual.
  Cost share(const char* label = nullptr) {
    const Cost cost = measure();
    const Cost percent{100 * cost.written / full_.written,
                       100 * cost.read_from_store / full_.read_from_store,
                       100 * cost.read_from_folder / full_.written};
    if (label != nullptr) {
      std::printf("%s: wrote %.2f%%, read %.2f%% of the store and %.2f%% of the folder\n", label,
                  percent.written, percent.read_from_store, percent.read_from_folder);
    }
    return percent;
  }

  static void expect_at_most(const Cost& cost, double percent) {
    EXPECT_LE(cost.written, percent);
    EXPECT_LE(cost.read_from_store, percent);
    EXPECT_LE(cost.read_from_folder, percent);
  }

  void require_restorable() const { require_contents(restored(folder_).snapshot(), model_); }

  std::uint64_t keys_ = 0;
  Cost full_;
};

// Each reopening empties the cache, as a run of the tool would.
TEST_P(BackupCosts, OnePercentCostsAtMostThreeInARangeAndTwentyFiveAtRandom) {
  begin_with(100'000);
  reopen();
  const Cost idle = share("no change");
  expect_at_most(idle, 0.1);
  EXPECT_EQ(idle.read_from_store, 0);

  change_a_range();
  reopen();
  // Closing a packed store may move its last pages to the front, and those are then compared.
  const Cost first = share("range, first");
  EXPECT_LE(first.written, 3);
  if (GetParam() == Compression::none) expect_at_most(first, 3);
  change_a_range();
  reopen();
  expect_at_most(share("range"), 3);

  change_at_random();
  reopen();
  const Cost scattered = share("random");
  EXPECT_LE(scattered.written, 3);
  // A packed store this small has no logs, so it has itself rewritten nearly every page.
  if (GetParam() == Compression::none) expect_at_most(scattered, 25);

  change_a_range();
  expect_at_most(share("range, pending"), 3);
  change_at_random();
  expect_at_most(share("random, pending"), 25);
  // What was pending at the last backup is in the leaves now, and is not written again.
  reopen();
  const Cost flushed = share("no change, flushed");
  EXPECT_LE(flushed.written, 0.5);
  if (GetParam() == Compression::none) expect_at_most(flushed, 25);
  require_restorable();
}

TEST_P(BackupCosts, OfATwigsLogOnlyTheNewBlocksAreRead) {
  const bool is_packed = GetParam() != Compression::none;
  begin_with(60'000, 2 * kMiB, is_packed ? TwigLogs::automatic : TwigLogs::always);
  must(db_.compact());
  // The first flush gives the twigs their logs.
  for (int round = 0; round < 2; ++round) {
    change_at_random();
    reopen();
    measure();
  }
  change_at_random();
  must(db_.checkpoint());
  EXPECT_GT(db_.stats().twig_log_appends, 0);
  EXPECT_EQ(db_.stats().twig_log_drains, 0);
  reopen();
  expect_at_most(share("random, in twig logs"), 25);
  require_restorable();
}

TEST_P(BackupCosts, EveryBackupOfALongSeriesStaysSmallAndSoDoesTheFolder) {
  begin_with(50'000, 32 * kMiB);
  double most = 0;
  double sum = 0;
  constexpr int kRounds = 30;
  for (int round = 0; round < kRounds; ++round) {
    change_at_random();
    if (round % 10 == 0) must(db_.checkpoint());
    const double written = share().written;
    most = std::max(most, written);
    sum += written;
    must(prune_backups(folder_, 1));
  }
  std::printf("series: wrote %.2f%% on average, and %.2f%% at most\n", sum / kRounds, most);
  EXPECT_LE(most, 25);
  EXPECT_LE(bytes_below(folder_), 1.6 * full_.written);
  // Each part has at most 24 layers, and its marks.
  EXPECT_LE(files_below(folder_).size(), 25 * (full_.written / (256 * kKiB) + 1));
  require_restorable();
}

TEST_P(BackupCosts, LargeValuesAreWrittenOnceEvenIfTheyMove) {
  for (std::uint64_t i = 0; i < 200; ++i) put(numbered_key(i), stamped_value(i, 20'000));
  const BackupInfo full = back_up();
  remove_range(0, 40);
  must(db_.checkpoint());
  const std::uint64_t written = db_.stats().written.large_value;
  must(db_.shrink());
  EXPECT_GE(db_.stats().written.large_value - written, 20 * 20'000);
  EXPECT_LE(back_up().added_bytes, full.bytes / 100);

  put(numbered_key(100), stamped_value(1, 20'000));
  reopen();
  EXPECT_LE(bytes_read_by([&] { must(add_backup(db_, folder_)); }), full.bytes / 25);
  EXPECT_LE(must(list_backups(folder_)).back().added_bytes, 25'000);
  require_restorable();

  // In a restored copy they lie elsewhere once more.
  db_ = restored(folder_, 0, options_);
  EXPECT_LE(back_up({.adopt = true}).added_bytes, full.bytes / 100);
}

TEST_P(BackupCosts, AQueueNeedsNoMoreFilesAsItMovesOn) {
  constexpr std::uint64_t kBatch = 1500;
  std::size_t files = 0;
  for (std::uint64_t round = 0; round < 12; ++round) {
    for (std::uint64_t i = 0; i < kBatch; ++i) {
      put(numbered_key(round * kBatch + i), stamped_value(i, 300));
    }
    if (round >= 2) remove_range(0, (round - 1) * kBatch);
    must(add_backup(db_, folder_));
    must(prune_backups(folder_, 1));
    if (round == 3) files = files_below(folder_).size();
    EXPECT_LE(bytes_below(folder_), 4 * kBatch * 300);
  }
  EXPECT_LE(files_below(folder_).size(), files + 4);
  require_restorable();
}

TEST_P(BackupCosts, TheStoreIsNotWrittenHoldsNothingAndKeepsItsBudget) {
  model_ = load(db_, 20'000, 200);
  must(add_backup(db_, folder_));
  const Model old = model_;
  model_ = fill(db_, 20'000, 200, 7);
  must(db_.checkpoint());
  EXPECT_EQ(db_.stats().open_snapshots, 0);
  EXPECT_EQ(db_.stats().space.held_by_snapshots, 0);
  reopen();
  const std::uint64_t writes = drive_->counters().writes;
  back_up();
  EXPECT_EQ(drive_->counters().writes, writes);
  EXPECT_LE(db_.stats().memory.peak, options_.memory_budget);
  require_contents(restored(folder_, 1).snapshot(), old);
}

INSTANTIATE_TEST_SUITE_P(, BackupCosts, kBothLayouts, name_of_layout);

}  // namespace
}  // namespace deltaleaf::test
