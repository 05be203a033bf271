// A copy of the folder before a call is what a process that was killed there would leave.

#include <sys/stat.h>

#include "backup/fixture.h"

namespace deltaleaf::test {
namespace {

class InterruptedBackups : public BackupTest {
 protected:
  InterruptedBackups() { model_ = load(db_, 150, 100); }

  void change() {
    put(numbered_key(random_.below(150)), random_.bytes(5000));
    models_.push_back(model_);
  }

  void add_some() {
    for (const bool full : {false, false, true, false}) {
      change();
      must(add_backup(db_, folder_, {.full = full}));
    }
  }

  std::vector<fs::path> copies_during(const std::function<void()>& work) {
    std::vector<fs::path> copies;
    calls_.before = [&](std::string_view) {
      copies.push_back(dir_ / ("copy" + std::to_string(copies_made_++)));
      fs::copy(folder_, copies.back(), fs::copy_options::recursive);
      return 0;
    };
    work();
    calls_.before = {};
    return copies;
  }

  /// Runs `work` with its first call failing, then its second, and so on until it has none left.
  int fail_each_call(const std::function<Status()>& work, const std::function<void()>& check) {
    for (int failing = 0;; ++failing) {
      int call = 0;
      calls_.before = [&](std::string_view) { return call++ == failing ? ENOSPC : 0; };
      const Status status = work();
      calls_.before = {};
      if (status) return failing;
      must_fail(status, ErrorCode::no_space, (dir_ / "").string());
      check();
    }
  }

  void require_all_whole(const fs::path& folder) const {
    for (const std::uint64_t id : ids_in(folder)) {
      BackupVerifyReport report;
      must(verify_backups(folder, report, id));
      require_contents(restored(folder, id).snapshot(), models_.at(id - 1));
    }
  }

  static void require_nothing_left_over(const fs::path& folder) {
    must(prune_backups(folder, 1));
    EXPECT_EQ(bytes_below(folder), must(list_backups(folder)).at(0).bytes);
    EXPECT_FALSE(fs::exists(folder / "unfinished"));
  }

  static ino_t inode_at(const fs::path& path) {
    struct stat info{};
    ::stat(path.c_str(), &info);
    return info.st_ino;
  }

  // That of each backup, by its id less 1.
  std::vector<Model> models_;
  int copies_made_ = 0;
};

TEST_F(InterruptedBackups, ABackupThatIsKilledIsThereWholeOrNotAtAll) {
  for (std::uint64_t id = 1; id <= 2; ++id) {
    change();
    const std::vector<fs::path> copies = copies_during([&] { must(add_backup(db_, folder_)); });
    EXPECT_GT(copies.size(), 10);
    for (const fs::path& copy : copies) {
      if (!fs::is_empty(copy)) {
        require_all_whole(copy);
        EXPECT_EQ(ids_in(copy).size(), copy == copies.back() ? id : id - 1);
      }
      must(add_backup(db_, copy));
      require_nothing_left_over(copy);
      require_contents(restored(copy).snapshot(), model_);
    }
  }
}

TEST_F(InterruptedBackups, APruneThatIsKilledLeavesWholeBackupsAndTheNextFinishesIt) {
  add_some();
  const std::vector<fs::path> copies = copies_during([&] { must(prune_backups(folder_, 1)); });
  EXPECT_GT(copies.size(), 10);
  for (const fs::path& copy : copies) {
    require_all_whole(copy);
    require_nothing_left_over(copy);
    EXPECT_EQ(ids_in(copy), std::vector<std::uint64_t>{4});
  }
}

TEST_F(InterruptedBackups, ACallThatFailsIsReportedAndAddsNothing) {
  add_some();
  change();
  const auto files = files_below(folder_);
  EXPECT_GT(fail_each_call([&] { return add_backup(db_, folder_).status(); },
                           [&] { EXPECT_EQ(files_below(folder_), files); }),
            10);
  require_all_whole(folder_);
  EXPECT_GT(fail_each_call([&] { return prune_backups(folder_, 1).status(); },
                           [&] { require_all_whole(folder_); }),
            3);
  require_nothing_left_over(folder_);
}

TEST_F(InterruptedBackups, AFailedReadOrAThrowingProgressLeavesNothing) {
  add_some();
  reopen();
  const auto files = files_below(folder_);
  drive_->fail_read(1);
  must_fail(add_backup(db_, folder_, {.full = true}), ErrorCode::io);
  const Progress cancel = [](auto, auto) { throw std::logic_error("cancelled"); };
  EXPECT_THROW(must(add_backup(db_, folder_, {}, cancel)), std::logic_error);
  EXPECT_THROW(must(restore_backup(folder_, dir_ / "store", {}, cancel)), std::logic_error);
  EXPECT_EQ(files_below(dir_ / ""), files);
  back_up();
}

// Then a power cut can leave no more than a kill does.
TEST_F(InterruptedBackups, FilesAreFlushedBeforeTheyCountAndMarksBeforeFilesGo) {
  add_some();
  change();
  int checks = 0;
  calls_.flushed.clear();
  calls_.unflushed.clear();
  calls_.before = [&](std::string_view call) {
    if (call != "renameat") return 0;
    ++checks;
    EXPECT_TRUE(calls_.unflushed.empty());
    EXPECT_TRUE(calls_.flushed.contains(inode_at(folder_ / "unfinished")));
    calls_.flushed.clear();
    return 0;
  };
  must(add_backup(db_, folder_));
  EXPECT_TRUE(calls_.flushed.contains(inode_at(folder_)));

  calls_.flushed.clear();
  calls_.before = [&](std::string_view call) {
    if (call != "unlinkat" || ++checks != 2) return 0;
    for (const char* name : {"000001", "000002", "000003", "000004"}) {
      EXPECT_TRUE(fs::exists(folder_ / name / "pruned"));
      EXPECT_TRUE(calls_.flushed.contains(inode_at(folder_ / name)));
    }
    return 0;
  };
  must(prune_backups(folder_, 1));
  calls_.before = {};
  EXPECT_GT(checks, 2);
}

}  // namespace
}  // namespace deltaleaf::test
