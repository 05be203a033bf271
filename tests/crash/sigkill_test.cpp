#include <gtest/gtest.h>
#include <sys/mman.h>

#include <array>
#include <iostream>
#include <thread>

#include "crash/child_process.h"
#include "support/check.h"
#include "support/ledger.h"
#include "support/random.h"
#include "support/stores.h"
#include "support/threads.h"

namespace deltaleaf::test {
namespace {

constexpr unsigned kWriters = 4;

/// In memory that the child shares with its parent: each writer's last durable entry.
using Acknowledged = std::array<std::atomic<std::uint64_t>, kWriters>;

class Sigkill : public testing::TestWithParam<Options> {
 protected:
  void SetUp() override {
    void* memory = mmap(nullptr, sizeof(Acknowledged), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ASSERT_NE(memory, MAP_FAILED);
    acknowledged_ = new (memory) Acknowledged{};
  }

  void TearDown() override { munmap(acknowledged_, sizeof(Acknowledged)); }

  void write_for_ever() const {
    Db db = must(Db::open(dir_ / "store", GetParam()));
    const std::vector<std::uint64_t> recovered = ledger_.audit(db.snapshot());
    std::atomic<bool> failed = false;
    const auto write = [&](unsigned writer) {
      // Writer 0 syncs every commit, and the others ever fewer.
      const std::uint64_t sync_every = std::uint64_t{1} << (3 * writer);
      for (std::uint64_t entry = recovered[writer] + 1; !failed; ++entry) {
        const bool sync = entry % sync_every == 0;
        must(ledger_.write(db, writer, entry, {.sync = sync}));
        if (sync && !GetParam().wal) must(db.sync());
        if (sync) acknowledged_->at(writer) = entry;
      }
    };
    run_threads(kWriters, write, &failed);
  }

  void wait_for_a_commit() const {
    const std::uint64_t before = acknowledged_->front();
    for (int tries = 0; acknowledged_->front() == before; ++tries) {
      require(tries < 100'000, "the child commits");
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  /// Read-only, so that recovery is left to the next child, and may be killed too.
  void check_store() const {
    const Db db = must(Db::open(dir_ / "store", read_only({})));
    const std::vector<std::uint64_t> found = ledger_.audit(db.snapshot());
    for (unsigned writer = 0; writer < kWriters; ++writer) {
      EXPECT_GE(found[writer], acknowledged_->at(writer)) << "writer " << writer;
    }
    must(db.verify());
  }

  TempDir dir_;
  Ledger ledger_{kWriters, 2000};
  Acknowledged* acknowledged_ = nullptr;
};

TEST_P(Sigkill, EveryAcknowledgedCommitSurvives) {
  Random random(base_seed());
  const std::uint64_t kills = workload_size("DELTALEAF_TEST_KILLS", 10);
  for (std::uint64_t kill = 0; kill < kills; ++kill) {
    ChildProcess child([this] { write_for_ever(); });
    const bool while_opening = kill % 4 == 3;
    if (!while_opening) wait_for_a_commit();
    std::this_thread::sleep_for(
        std::chrono::microseconds(random.below(while_opening ? 20'000 : 150'000)));
    ASSERT_TRUE(child.kill()) << "the child ended by itself";
    check_store();
  }
  std::cout << kills << " kills\n";
}

INSTANTIATE_TEST_SUITE_P(Crash, Sigkill,
                         testing::Values(Options{.memory_budget = kMiB, .wal_size = 512 * kKiB},
                                         Options{.memory_budget = kMiB,
                                                 .page_size = 8 * kKiB,
                                                 .log_blocks = 1,
                                                 .direct_io = false,
                                                 .io_uring = false},
                                         Options{.memory_budget = kMiB, .wal = false},
                                         Options{.memory_budget = kMiB,
                                                 .compression = Compression::zstd}),
                         [](const auto& test) { return describe(test.param); });

}  // namespace
}  // namespace deltaleaf::test
