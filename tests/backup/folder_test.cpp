// The folder and the restored file: whose they are, who may use them, and their permissions.

#include <gmock/gmock.h>
#include <sys/stat.h>

#include "backup/fixture.h"

namespace deltaleaf::test {
namespace {

using testing::ElementsAre;

class BackupFolders : public BackupTest {
 protected:
  BackupFolders() { model_ = load(db_, 1000, 100); }

  static unsigned mode_of(const fs::path& path) {
    return static_cast<unsigned>(fs::status(path).permissions());
  }

  fs::path store_ = dir_ / "store";
};

TEST_F(BackupFolders, TheListHasEachBackupsTimeAndBytes) {
  const BackupInfo first = back_up();
  EXPECT_EQ(first.bytes, bytes_below(folder_));
  set_test_time(kFirstTestTime + std::chrono::hours(1));
  put("key", "value");
  const BackupInfo second = back_up();
  EXPECT_EQ(first.added_bytes + second.added_bytes, bytes_below(folder_));
  const std::vector<BackupInfo> list = must(list_backups(folder_));
  ASSERT_EQ(list.size(), 2);
  EXPECT_EQ(list[0].made_at, kFirstTestTime);
  EXPECT_EQ(list[1].made_at, test_time());
  EXPECT_EQ(list[1].added_bytes, second.added_bytes);
  EXPECT_EQ(list[1].bytes, second.bytes);
}

TEST_F(BackupFolders, APruneLeavesJustWhatIsNeededAndNoIdComesTwice) {
  for (std::uint64_t round = 0; round < 4; ++round) {
    model_ = fill(db_, 1000, 100, round);
    back_up();
  }
  write_file(folder_ / "000001/notes.txt", "");
  must_fail(prune_backups(folder_, 0), ErrorCode::invalid_argument);
  EXPECT_EQ(must(prune_backups(folder_, 9)), 0);
  const std::uint64_t before = bytes_below(folder_);
  const std::uint64_t freed = must(prune_backups(folder_, 1));
  EXPECT_EQ(bytes_below(folder_), before - freed);
  EXPECT_EQ(bytes_below(folder_), must(list_backups(folder_)).at(0).bytes);
  EXPECT_TRUE(fs::exists(folder_ / "000001/notes.txt"));
  EXPECT_FALSE(fs::exists(folder_ / "000002"));
  require_contents(restored(folder_).snapshot(), model_);
  must_fail(restore_backup(folder_, store_, {.id = 3}), ErrorCode::not_found, "no backup 3");

  must(remove_backup(folder_, 4));
  EXPECT_EQ(bytes_below(folder_), 0);
  must_fail(restore_backup(folder_, store_), ErrorCode::not_found, "holds no backup");
  EXPECT_EQ(back_up().id, 5);
}

TEST_F(BackupFolders, AFullOneNeedsNoEarlierFile) {
  back_up();
  const BackupInfo full = back_up({.full = true});
  EXPECT_EQ(full.added_bytes, full.bytes);
  fs::remove_all(folder_ / "000001");
  require_contents(restored(folder_).snapshot(), model_);
}

TEST_F(BackupFolders, AnotherStoreAndARestoredCopyAreRefusedUnlessTheyAdoptIt) {
  put("large", stamped_value(1, 50'000));
  const BackupInfo first = back_up();
  const Model original = model_;
  const auto files = files_below(folder_);
  must_fail(add_backup(must(Db::open(new_drive(), options_)), folder_, {.full = true}),
            ErrorCode::invalid_argument, "another store");
  db_ = restored(folder_, 0, options_);
  must_fail(add_backup(db_, folder_), ErrorCode::invalid_argument, "a restored copy");
  EXPECT_EQ(files_below(folder_), files);

  put("after the restore", "value");
  EXPECT_LE(back_up({.adopt = true}).added_bytes, first.bytes / 100);
  back_up();
  require_contents(restored(folder_, 1).snapshot(), original);
}

TEST_F(BackupFolders, WhatIsNoFolderOfBackupsIsRefusedAndKept) {
  must_fail(list_backups(folder_), ErrorCode::not_found, folder_.string());
  must_fail(add_backup(db_, folder_ / "in/missing"), ErrorCode::not_found, "cannot create");
  must_fail(add_backup(db_, ""), ErrorCode::invalid_argument, "empty");
  fs::create_directories(folder_ / "unfinished");
  write_file(folder_ / "unfinished/novel", "precious");
  must_fail(add_backup(db_, folder_), ErrorCode::invalid_argument, "must be empty");
  must_fail(prune_backups(folder_, 1), ErrorCode::invalid_argument, "no folder of backups");
  must_fail(restore_backup(folder_, store_), ErrorCode::not_found, "no folder of backups");
  must_fail(add_backup(db_, folder_ / "unfinished/novel"), ErrorCode::invalid_argument,
            "not a folder");
  EXPECT_EQ(files_below(folder_).size(), 1);
  EXPECT_EQ(read_file(folder_ / "unfinished/novel"), "precious");

  fs::create_directories(dir_ / "volume/lost+found");
  must(add_backup(db_, dir_ / "volume"));
  must(db_.close());
  must_fail(add_backup(db_, dir_ / "unused"), ErrorCode::closed);
  EXPECT_FALSE(fs::exists(dir_ / "unused"));
}

TEST_F(BackupFolders, OneCallChangesItAtATimeAndAPruneExcludesReaders) {
  back_up();
  const Model first = model_;
  put("key", "value");
  int turns = 0;
  must(add_backup(db_, folder_, {}, [&](auto, auto) {
    ++turns;
    must_fail(add_backup(db_, folder_), ErrorCode::locked, "a backup or a prune is under way");
    must_fail(prune_backups(folder_, 1), ErrorCode::locked);
    require_contents(restored(folder_).snapshot(), first);
  }));
  must(restore_backup(folder_, store_, {.id = 1}, [&](auto, auto) {
    ++turns;
    must_fail(prune_backups(folder_, 1), ErrorCode::locked, "is being read");
    back_up();
  }));
  EXPECT_EQ(turns, 2);
  Status listed;
  calls_.before = [&](std::string_view) {
    listed = list_backups(folder_).status();
    return 0;
  };
  must(prune_backups(folder_, 2));
  must_fail(listed, ErrorCode::locked, "is being pruned");
  EXPECT_THAT(ids_in(folder_), ElementsAre(2, 3));
}

TEST_F(BackupFolders, ItAndTheRestoredStoreGetTheStoresModeWhateverTheUmask) {
  const mode_t umask = ::umask(0077);
  for (const auto& [file, folder] : {std::pair{0600U, 0700U}, std::pair{0664U, 0775U}}) {
    Db db = must(Db::open(store_, options_));
    fs::permissions(store_, static_cast<fs::perms>(file));
    must(db.put("large", stamped_value(1, 9000)));
    must(add_backup(db, folder_));
    EXPECT_EQ(mode_of(folder_), folder);
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder_)) {
      EXPECT_EQ(mode_of(entry), entry.is_directory() ? folder : file) << entry;
    }
    must(restore_backup(folder_, dir_ / "copy"));
    must(restore_backup_stream(reader_of(stream_of(db)), dir_ / "streamed"));
    EXPECT_EQ(mode_of(dir_ / "copy"), file);
    EXPECT_EQ(mode_of(dir_ / "streamed"), file);
    for (const char* name : {"backups", "copy", "streamed"}) fs::remove_all(dir_ / name);
  }
  ::umask(umask);
}

TEST_F(BackupFolders, ARestoreReplacesOnlyWhenAskedAndNeverAStoreInUse) {
  back_up();
  Db old = must(Db::open(store_, options_));
  must(old.put("old", "value"));
  must_fail(restore_backup(folder_, store_), ErrorCode::invalid_argument, "exists");
  must_fail(restore_backup(folder_, store_, {.replace = true}), ErrorCode::locked, "in use");
  must_fail(restore_backup(folder_, folder_, {.replace = true}), ErrorCode::invalid_argument,
            "not a regular file");
  must_fail(restore_backup(folder_, drive_), ErrorCode::invalid_argument, "holds a store");
  must(old.close());

  fs::permissions(store_, static_cast<fs::perms>(0640));
  fs::create_symlink(store_, dir_ / "link");
  must(restore_backup(folder_, dir_ / "link", {.replace = true}, [&](auto, auto) {
    must_fail(Db::open(store_, options_), ErrorCode::locked);
  }));
  EXPECT_TRUE(fs::is_symlink(dir_ / "link"));
  EXPECT_EQ(mode_of(store_), 0640);
  require_contents(must(Db::open(store_, options_)).snapshot(), model_);
  EXPECT_EQ(std::distance(fs::directory_iterator(dir_ / ""), {}), 3);
}

}  // namespace
}  // namespace deltaleaf::test
