#include <gtest/gtest.h>

#include <array>
#include <thread>

#include "support/check.h"
#include "support/ledger.h"
#include "support/random.h"
#include "support/stores.h"
#include "support/threads.h"
#include "support/watched_device.h"
#include "support/workload.h"

namespace deltaleaf::test {
namespace {

constexpr unsigned kWriters = 16;
constexpr unsigned kReaders = 3;

/// Many threads under the smallest budget, with several budgets of data.
class ManyWriters : public testing::TestWithParam<Options> {
 protected:
  /// Writes until the store fails, or the writer has added `count` entries.
  void write(Db& db, unsigned writer, std::uint64_t count) {
    for (std::uint64_t entry = written_[writer] + 1; count > 0; ++entry, --count) {
      const bool sync = entry % (1 + writer * 20) == 0;
      must(ledger_.write(db, writer, entry, {.sync = sync}));
      written_[writer] = entry;
      if (sync && GetParam().wal) durable_[writer] = entry;
      if (entry % 8 == 0) ledger_.require_latest(db, writer, entry);
    }
  }

  using Counts = std::array<std::atomic<std::uint64_t>, kWriters>;

  /// Requires that what `look` finds is no older than `counts` were before it looked.
  static void require_current(const Counts& counts,
                              const std::function<std::vector<std::uint64_t>()>& look) {
    const std::vector<std::uint64_t> before(counts.begin(), counts.end());
    require(std::ranges::equal(look(), before, std::greater_equal()), "no commit is missing");
  }

  std::vector<std::uint64_t> audit_backup(const Db& db) const {
    const auto drive = new_drive();
    must(db.backup(drive));
    const Db copy = must(Db::open(drive, read_only({})));
    must(copy.verify());
    return ledger_.audit(copy.snapshot());
  }

  Ledger ledger_{kWriters, 600};
  Counts written_{};
  Counts durable_{};
};

TEST_P(ManyWriters, SnapshotsAndBackupsShowWholeCommitsInOrder) {
  const auto device = std::make_shared<WatchedDevice>(new_drive());
  for (int life = 0; life < 2; ++life) {
    Db db = must(Db::open(device, GetParam()));
    std::atomic<unsigned> finished = 0;
    std::atomic<bool> stop = false;
    const auto work = [&](unsigned thread) {
      if (thread < kWriters) {
        write(db, thread, workload_size("DELTALEAF_TEST_STEPS", 350));
        if (++finished == kWriters) stop = true;
      }
      while (!stop && thread >= kWriters) {
        require_current(written_, [&] {
          return thread == kWriters ? audit_backup(db) : ledger_.audit(db.snapshot());
        });
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
      }
    };
    run_threads(kWriters + kReaders, work, &stop);
    EXPECT_LE(db.stats().memory.peak, GetParam().memory_budget + kWorkingMemory);
    EXPECT_LE(db.stats().memory.used, GetParam().memory_budget);
    must(db.verify());
    must(db.close());
  }
  require_current(written_, [&] { return ledger_.audit(must(Db::open(device)).snapshot()); });
  device->require_proper_use();
}

TEST_P(ManyWriters, EverySyncedCommitSurvivesAPowerCut) {
  Random random(base_seed());
  const auto drive = new_faulty_drive(base_seed());
  for (std::uint64_t cuts = workload_size("DELTALEAF_TEST_KILLS", 8); cuts > 0; --cuts) {
    {
      Db db = must(Db::open(drive, GetParam()));
      require_current(durable_, [&] {
        std::vector<std::uint64_t> found = ledger_.audit(db.snapshot());
        std::ranges::copy(found, written_.begin());
        return found;
      });
      must(db.verify());
      drive->cut_power_at(random.between(1, 600));
      run_threads(kWriters, [&](unsigned writer) {
        try {
          // Checkpoints that race with the first commits after a recovery.
          for (int i = 0; writer == kWriters - 1 && i < 3; ++i) must(db.checkpoint());
          write(db, writer, UINT64_MAX);
        } catch (const CallFailed&) {
          if (drive->powered()) throw;
        }
      });
    }
    drive->restore_power();
  }
}

Options variant(std::size_t page_size, unsigned log_blocks, bool delta_buffer, bool wal,
                unsigned flush_threads) {
  Options options = tiny_options();
  options.page_size = page_size * kKiB;
  options.log_blocks = log_blocks;
  options.delta_buffer = delta_buffer;
  options.wal = wal;
  options.flush_threads = flush_threads;
  return options;
}

INSTANTIATE_TEST_SUITE_P(Stress, ManyWriters,
                         testing::Values(variant(32, 8, true, true, 3),
                                         variant(16, 4, true, false, 3),
                                         variant(4, 2, true, true, 0), variant(4, 0, true, true, 3),
                                         variant(8, 1, false, true, 3),
                                         variant(8, 0, false, false, 3)),
                         [](const auto& test) { return describe(test.param); });

}  // namespace
}  // namespace deltaleaf::test
