// Reader processes check that accounts add up to a constant, while they and the writer are killed.

#include <sys/mman.h>

#include <iostream>
#include <thread>

#include "crash/child_process.h"
#include "support/store_fixture.h"

namespace deltaleaf::test {
namespace {

class KilledProcesses : public testing::TestWithParam<Compression> {
 protected:
  static constexpr std::uint64_t kAccounts = 2000;
  static constexpr std::uint64_t kFirstBalance = 1'000'000;
  static constexpr unsigned kReaders = 3;

  /// In memory that all the processes share.
  struct Progress {
    std::atomic<std::uint64_t> synced{0};
    std::atomic<std::uint64_t> audits{0};
  };

  void SetUp() override {
    void* memory =
        mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ASSERT_NE(memory, MAP_FAILED);
    progress_ = new (memory) Progress;
    Db db = must(Db::open(path_, options_));
    for (std::uint64_t i = 0; i < kAccounts; ++i)
      must(db.put(numbered_key(i), record_of(i, kFirstBalance), kUnsynced));
    must(db.put("turn", numbered_key(0)));
  }
  void TearDown() override { munmap(progress_, sizeof(Progress)); }

  /// The rest of a value follows from its balance. A few are large.
  static std::string record_of(std::uint64_t account, std::uint64_t balance) {
    return numbered_key(balance) + half_empty_value(balance, account % 50 == 0 ? 8000 : 200);
  }
  static std::uint64_t balance_in(std::string_view record) {
    return number_of(record.substr(0, 8));
  }

  void transfer_for_ever(std::uint64_t seed) const {
    Db db = must(Db::open(path_, options_));
    Random random(seed);
    for (std::uint64_t turn = number_of(*must(db.get("turn"))) + 1;; ++turn) {
      const std::uint64_t from = random.below(kAccounts);
      const std::uint64_t to = (from + 1 + random.below(kAccounts - 1)) % kAccounts;
      WriteBatch batch;
      batch.put(numbered_key(from),
                record_of(from, balance_in(*must(db.get(numbered_key(from)))) - 1));
      batch.put(numbered_key(to), record_of(to, balance_in(*must(db.get(numbered_key(to)))) + 1));
      batch.put("turn", numbered_key(turn));
      must(db.write(batch, {.sync = turn % 64 == 0}));
      if (turn % 64 == 0) progress_->synced = turn;
      if (random.below(300) == 0) must(db.checkpoint());
    }
  }

  void audit(const Db& db, std::uint64_t synced) const {
    Cursor cursor = db.cursor({.upper_bound = numbered_key(kAccounts)});
    std::uint64_t total = 0;
    for (cursor.first(); cursor.valid(); cursor.next()) {
      const std::string_view record = cursor.value();
      must(cursor.status());
      require(record == record_of(number_of(cursor.key()), balance_in(record)), "a value is whole");
      total += balance_in(record);
    }
    must(cursor.status());
    require(total == kAccounts * kFirstBalance, "the total is constant");
    require(number_of(*must(db.get("turn"))) >= synced, "every synced commit is there");
    ++progress_->audits;
  }

  // The smallest budget caches little, so it reads the file again while the writer goes on.
  void audit_for_ever(std::uint64_t seed) const {
    Random random(seed);
    std::uint64_t synced = progress_->synced;
    Db db = must(Db::open(path_, read_only({.memory_budget = kMiB})));
    while (true) {
      std::this_thread::sleep_for(std::chrono::milliseconds(random.below(40)));
      audit(db, synced);
      if (random.below(4) == 0) continue;
      synced = progress_->synced;
      must(db.refresh());
    }
  }

  TempDir dir_;
  std::filesystem::path path_ = dir_ / "store";
  Options options_{.memory_budget = kMiB, .wal_size = kMiB, .compression = GetParam()};
  Progress* progress_ = nullptr;
};

TEST_P(KilledProcesses, NoReaderSeesAWrongTotalAndTheFileStopsGrowing) {
  const std::uint64_t kills = setting("DELTALEAF_TEST_KILLS", 40);
  Random random(base_seed());
  std::array<std::optional<ChildProcess>, kReaders + 1> processes;
  const auto start = [&](std::uint64_t which) {
    const std::uint64_t seed = random.below(UINT32_MAX);
    processes[which].emplace([&] { which == 0 ? transfer_for_ever(seed) : audit_for_ever(seed); });
  };
  for (unsigned which = 0; which <= kReaders; ++which) start(which);
  std::array<std::uintmax_t, 2> largest_by_half{};
  for (std::uint64_t kill = 0; kill < kills || progress_->audits < 10; ++kill) {
    std::this_thread::sleep_for(std::chrono::milliseconds(random.below(100)));
    const std::uint64_t which = random.below(3) == 0 ? 0 : 1 + random.below(kReaders);
    ASSERT_TRUE(processes[which]->kill()) << "process " << which << " ended by itself";
    start(which);
    std::uintmax_t& largest = largest_by_half[kill < kills / 2 ? 0 : 1];
    largest = std::max(largest, std::filesystem::file_size(path_));
  }
  for (std::optional<ChildProcess>& process : processes) EXPECT_TRUE(process->kill());
  std::cout << kills << " kills, " << progress_->audits << " audits, " << progress_->synced
            << " transfers; the file reached " << largest_by_half[0] / kKiB << " and then "
            << largest_by_half[1] / kKiB << " KiB\n";
  // It has room for every reader's version, and as much again.
  const Db db = must(Db::open(path_, options_));
  EXPECT_LT(largest_by_half[1], 2 * (kReaders + 2) * (db.stats().space.live + 2 * kMiB));
  audit(db, progress_->synced);
  must(db.verify());
}

INSTANTIATE_TEST_SUITE_P(Crash, KilledProcesses, kBothLayouts, name_of_layout);

}  // namespace
}  // namespace deltaleaf::test
