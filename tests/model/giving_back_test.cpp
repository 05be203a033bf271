// What a store leaves to the system: memory after close, space after shrink, and copies.
#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "support/store_fixture.h"

namespace deltaleaf::test {
namespace {

namespace fs = std::filesystem;

std::uint64_t resident_bytes() {
  std::uint64_t mapped = 0;
  std::uint64_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
}

TEST(Close, GivesTheBudgetBackWhileTheDbAndItsReadersLiveOn) {
  if (mallinfo2().uordblks == 0) GTEST_SKIP() << "a sanitizer keeps memory of its own resident";
  const TempDir dir;
  const std::uint64_t before = resident_bytes();
  Db db = must(Db::open(dir / "store", {.memory_budget = 64 * kMiB, .wal = false}));
  for (std::uint64_t i = 0; i < 32'000; ++i) {
    must(db.put(numbered_key(i * 0x9e3779b97f4a7c15), stamped_value(i, 1000), kUnsynced));
  }
  const Snapshot snapshot = db.snapshot();
  Transaction transaction = db.begin_transaction();
  Cursor cursor = db.cursor();
  for (cursor.first(); cursor.valid();) cursor.next();
  cursor.first();
  const std::string_view value = cursor.value();
  ASSERT_GT(resident_bytes(), before + 24 * kMiB);

  must(db.close());
  EXPECT_LT(resident_bytes(), before + 8 * kMiB);
  EXPECT_EQ(value, stamped_value(0, 1000)) << "a cursor's views last until it moves";
  cursor.next();
  must_fail(cursor.status(), ErrorCode::closed);
  must_fail(snapshot.get("key"), ErrorCode::closed);
  must_fail(transaction.get("key"), ErrorCode::closed);
}

/// Shuffled values of 700 B, with one in twenty of 8,000 B.
class Shrinking : public StoreTest {
 protected:
  static constexpr std::uint64_t kKeys = 12'000;

  Shrinking() {
    options_ = {.memory_budget = 2 * kMiB, .flush_threads = 0};
    recreate();
    BulkLoader loader = must(db_.begin_bulk_load());
    for (std::uint64_t i = 0; i < kKeys; ++i) {
      const std::string key = numbered_key(i * 7919 % kKeys);
      must(loader.put(key, model_.trees[""][key] = random_.bytes(random_.one_in(20) ? 8000 : 700)));
    }
    must(loader.commit());
  }

  void shrink_twice() {
    for (int round = 0; round < 2; ++round) {
      must(db_.close());
      const std::uint64_t before = drive_->block_count();
      reopen();
      must(db_.shrink());
      EXPECT_LE(drive_->block_count(), before) << "round " << round;
      reopen();
      EXPECT_LE(drive_->block_count(), before) << "round " << round;
    }
    require_intact(model_);
  }

  Model model_;
};

TEST_F(Shrinking, NeverGrowsAStoreWithLargeValues) { shrink_twice(); }

TEST_F(Shrinking, NeverGrowsAFreshBackup) {
  const auto copy = new_faulty_drive();
  must(db_.backup(copy));
  drive_ = copy;
  reopen();
  shrink_twice();
}

TEST_F(Shrinking, StillGivesBackWhatRemovalsFreed) {
  const std::uint64_t full = drive_->block_count();
  must(db_.remove_range({"", numbered_key(kKeys * 3 / 4)}));
  model_.apply({{Change::Kind::remove_range, "", "", numbered_key(kKeys * 3 / 4)}});
  shrink_twice();
  EXPECT_LT(drive_->block_count(), full / 2);
}

class Copies : public testing::Test {
 protected:
  Copies() { fs::create_directory(copies_); }
  ~Copies() override { umask(umask_); }

  static unsigned mode_of(const fs::path& path) {
    return static_cast<unsigned>(fs::status(path).permissions());
  }

  mode_t umask_ = umask(022);
  TempDir dir_;
  fs::path store_ = dir_ / "store";
  fs::path copies_ = dir_ / "copies";
};

TEST_F(Copies, KeepThePermissionsOfTheirStore) {
  Options options = tiny_options();
  options.file_mode = 0640;
  must(must(Db::open(store_, options)).put("token", "secret"));
  EXPECT_EQ(mode_of(store_), 0640);
  for (const unsigned mode : {0600, 0400, 0664}) {
    const Db db = must(Db::open(store_, read_only(options)));
    fs::permissions(store_, static_cast<fs::perms>(mode));
    const Progress look = [&](auto, auto) {
      for (const auto& entry : fs::directory_iterator(copies_)) EXPECT_EQ(mode_of(entry), mode);
    };
    must(db.backup(copies_ / "backup", look));
    must(salvage(store_, copies_ / "salvaged", options, look));
    for (const char* name : {"backup", "salvaged"}) {
      EXPECT_EQ(mode_of(copies_ / name), mode) << name;
      fs::remove(copies_ / name);
    }
  }
}

TEST_F(Copies, LeaveNothingWhenTheProcessIsKilled) {
  must(must(Db::open(store_, tiny_options())).put("key", "value"));
  const Progress die = [](auto, auto) { std::raise(SIGKILL); };
  EXPECT_EXIT(must(must(Db::open(store_, tiny_options())).backup(copies_ / "backup", die)),
              testing::KilledBySignal(SIGKILL), "");
  EXPECT_EXIT(must(salvage(store_, copies_ / "salvaged", {}, die)),
              testing::KilledBySignal(SIGKILL), "");
  EXPECT_TRUE(fs::is_empty(copies_));
}

}  // namespace
}  // namespace deltaleaf::test
