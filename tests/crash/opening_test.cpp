#include <sys/resource.h>
#include <unistd.h>

#include <thread>

#include "crash/child_process.h"
#include "support/store_fixture.h"
#include "support/watched_device.h"

namespace deltaleaf::test {
namespace {

class Opening : public StoreTest {
 protected:
  TempDir dir_;
  std::filesystem::path path_ = dir_ / "store";
};

TEST_F(Opening, SomeoneElsesFileIsRefusedByNameAndUnchanged) {
  const std::string zeros(2 * kBlockSize, '\0');
  const std::string megabyte(kMiB, '\0');
  for (const std::string& contents : {std::string("x"), "SQLite format 3" + zeros,
                                      random_.bytes(kMiB + 1), zeros + "data", megabyte + "data"}) {
    write_file(path_, contents);
    for (const Options& options : {Options{}, read_only({}), Options{.erase_device = true}}) {
      must_fail(Db::open(path_, options), ErrorCode::not_a_store, path_.string());
      EXPECT_TRUE(read_file(path_) == contents);
    }
  }
}

TEST_F(Opening, SomeoneElsesDeviceIsTakenOnlyWithErase) {
  const auto drive = must(EmulatedDrive::create({.fixed_blocks = 4096}));
  write_blocks(*drive, 0, random_.bytes(200 * kBlockSize));
  const std::uint64_t writes = drive->counters().writes;
  must_fail(Db::open(drive, options_), ErrorCode::not_a_store);
  EXPECT_EQ(drive->counters().writes, writes);

  options_.erase_device = true;
  must(must(Db::open(drive, options_)).put("key", "value"));
  EXPECT_TRUE(must(must(Db::open(drive, options_)).get("key"))) << "a store is never erased";
}

TEST_F(Opening, AMissingStoreIsCreatedOnlyIfAskedFor) {
  must_fail(Db::open(path_, {.create_if_missing = false}), ErrorCode::not_found);
  must_fail(Db::open(path_, read_only({})), ErrorCode::not_found);
  EXPECT_FALSE(std::filesystem::exists(path_));
  write_file(path_, "");
  must(must(Db::open(path_)).put("key", "value"));
}

TEST_F(Opening, AStoreKeepsTheShapeThatItWasCreatedWith) {
  const Model model = fill(db_, 1000, 100);
  const Stats created = db_.stats();
  options_.page_size = 4 * kKiB;
  options_.log_blocks = 0;
  reopen();
  EXPECT_EQ(db_.stats().page_size, created.page_size);
  EXPECT_EQ(db_.stats().log_blocks, created.log_blocks);
  require_intact(model);
}

TEST_F(Opening, ASecondWriterIsRefusedAndTheFirstKeepsItsLock) {
  Db first = must(Db::open(path_, options_));
  const auto try_again = [&] {
    must_fail(Db::open(path_, options_), ErrorCode::locked);
    must(Db::open(path_, read_only(options_)));
  };
  try_again();
  // Closing any descriptor of a file would drop a POSIX record lock.
  EXPECT_FALSE(read_file(path_).empty());
  EXPECT_TRUE(ChildProcess(try_again).succeeds());
  try_again();
  must(first.put("key", "value"));
  must(first.close());
  EXPECT_TRUE(must(must(Db::open(path_, options_)).get("key")));
}

TEST_F(Opening, ReadOnlyOpensShareAndLetAWriterIn) {
  must(must(Db::open(path_, options_)).put("key", "value"));
  const Db first = must(Db::open(path_, read_only(options_)));
  const auto share = [&] {
    require(must(must(Db::open(path_, read_only(options_))).get("key")) == "value", "it reads");
    must(Db::open(path_, options_));
  };
  share();
  EXPECT_TRUE(ChildProcess(share).succeeds());
}

TEST_F(Opening, ACrashedStoreOnReadOnlyMediaShowsEverySyncedCommit) {
  Model model = fill(db_, 5000, 100);
  must(db_.put("large", model.trees[""]["large"] = random_.bytes(50'000)));
  const auto media = std::make_shared<WatchedDevice>(crashed_copy(*drive_));
  int attempts = 0;
  media->before_change = media->before_flush = [&attempts]() -> Status {
    ++attempts;
    return Error(ErrorCode::io, "read-only media");
  };
  db_ = must(Db::open(media, read_only({})));
  require_intact(model);
  EXPECT_TRUE(db_.stats().read_only);
  for (const Status& status :
       {db_.put("key", "value"), db_.remove("large"), db_.remove_range({}), db_.shrink(),
        db_.compact(), Status(db_.create_tree("tree").status()),
        Status(db_.begin_bulk_load().status())}) {
    must_fail(status, ErrorCode::read_only);
  }
  must(db_.backup(path_));
  must(db_.close());
  EXPECT_EQ(attempts, 0);
  require_contents(must(Db::open(path_)).snapshot(), model);
}

TEST_F(Opening, AReadOnlyOpenNamesTheBudgetThatItNeeds) {
  options_ = {.flush_threads = 0};
  recreate();
  const Model model = fill(db_, 50'000, 100);
  must(db_.sync());
  const auto crashed = crashed_copy(*drive_);
  const Result<Db> refused = Db::open(crashed, read_only(tiny_options()));
  must_fail(refused, ErrorCode::out_of_memory, " MiB");

  const std::string& message = refused.error().message();
  const std::size_t digits = message.find_last_not_of("0123456789", message.rfind(" MiB") - 1) + 1;
  options_.memory_budget = std::stoull(message.substr(digits)) * kMiB;
  require_contents(must(Db::open(crashed, read_only(options_))).snapshot(), model);
}

TEST_F(Opening, ABudgetThatTheSystemRefusesIsAnError) {
#if defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "the sanitizer needs all the address space";
#endif
  ChildProcess child([&] {
    const rlimit limit{std::uint64_t{8} << 30, std::uint64_t{8} << 30};
    require(setrlimit(RLIMIT_AS, &limit) == 0, "the limit is set");
    must_fail(Db::open(path_, {.memory_budget = 2 * limit.rlim_max}), ErrorCode::out_of_memory);
    must_fail(Runtime::create({.memory_budget = 2 * limit.rlim_max}), ErrorCode::out_of_memory);
  });
  EXPECT_TRUE(child.succeeds());
}

TEST_F(Opening, AChildDoesNotKeepTheLockPastExec) {
  Db db = must(Db::open(path_, options_));
  const std::string marker = dir_ / "running";
  ChildProcess child(
      [&] { execl("/bin/sh", "sh", "-c", ": > \"$0\"; exec sleep 200", marker.c_str(), nullptr); });
  while (!std::filesystem::exists(marker))
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  must(db.close());
  must(Db::open(path_, options_));
  EXPECT_TRUE(child.kill());
}

TEST_F(Opening, AChildThatDestroysItsCopyOfTheDbChangesNothing) {
  for (const unsigned flush_threads : {0U, 3U}) {
    std::optional<Db> db = must(Db::open(path_, {.flush_threads = flush_threads}));
    const Model model = fill(*db, 100, 100, flush_threads);
    must(db->sync());
    const std::string before = read_file(path_);
    EXPECT_TRUE(ChildProcess([&] { db.reset(); }).succeeds());
    EXPECT_TRUE(read_file(path_) == before);
    must_fail(Db::open(path_), ErrorCode::locked);
    must(db->close());
    db_ = must(Db::open(path_));
    require_intact(model);
    must(db_.close());
  }
}

TEST_F(Opening, WhatOutlivesItsDbGetsAnError) {
  std::optional<Db> db = must(Db::open(path_, options_));
  fill(*db, 2000, 100);
  const Snapshot snapshot = db->snapshot();
  Transaction transaction = db->begin_transaction();
  must(transaction.put("key", "value"));
  Cursor cursor = db->cursor();
  cursor.first();
  const std::string_view value = cursor.value();
  db.reset();

  EXPECT_TRUE(value == stamped_value(0, 100)) << "a view lasts until the cursor moves";
  cursor.next();
  EXPECT_FALSE(cursor.valid());
  must_fail(cursor.status(), ErrorCode::closed);
  must_fail(snapshot.get("key"), ErrorCode::closed);
  must_fail(snapshot.tree_names(), ErrorCode::closed);
  must_fail(transaction.commit(), ErrorCode::closed);
  EXPECT_FALSE(must(must(Db::open(path_, options_)).get("key"))) << "and the lock is gone";
}

TEST_F(Opening, EveryCallAfterCloseGetsAnError) {
  must(db_.close());
  must(db_.close());
  Cursor cursor = db_.cursor();
  cursor.first();
  for (const Status& status :
       {db_.put("key", "value"), db_.remove("key"), db_.remove_range({}), db_.sync(),
        db_.checkpoint(), db_.shrink(), db_.compact(), db_.verify(), db_.backup(path_),
        db_.drop_tree("tree"), cursor.status(), db_.begin_transaction().get("key").status(),
        db_.get("key").status(), db_.create_tree("tree").status(), db_.begin_bulk_load().status(),
        db_.inspect(Tree{}, "key").status()}) {
    must_fail(status, ErrorCode::closed);
  }
  EXPECT_EQ(drive_.use_count(), 1) << "close lets go of the device";
}

TEST_F(Opening, EveryIoPathReadsWhatTheOthersWroteAndStatsNameIt) {
  Model model;
  for (const std::uint64_t path : {0, 1, 2, 3}) {
    db_ = must(Db::open(path_, {.direct_io = path % 2 == 1, .io_uring = path / 2 == 1}));
    const std::string name = db_.stats().io_path;
    EXPECT_TRUE(path % 2 == 1 || name.find("buffered") != std::string::npos) << name;
    EXPECT_TRUE(path / 2 == 1 || name.find("pread") != std::string::npos) << name;
    require_intact(model);
    model = fill(db_, 2000, 100, path);
    must(db_.close());
  }
}

}  // namespace
}  // namespace deltaleaf::test
