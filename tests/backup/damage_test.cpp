#include <gmock/gmock.h>

#include <fstream>

#include "backup/fixture.h"

namespace deltaleaf::test {
namespace {

class DamagedBackups : public BackupLayoutTest {
 protected:
  DamagedBackups() {
    model_ = load(db_, 400, 100);
    put("large", stamped_value(1, 20'000));
    must(add_backup(db_, folder_));
    first_ = model_;
    put(numbered_key(7), stamped_value(2, 5000));
    must(add_backup(db_, folder_));
  }

  [[nodiscard]] fs::path file_ending(const char* subfolder, const char* ending) const {
    for (const auto& [path, size] : files_below(folder_ / subfolder)) {
      if (path.extension() == ending) return path;
    }
    throw Violation("the backup has no such file");
  }

  static void flip(const fs::path& path, std::size_t offset) {
    const auto flipped = static_cast<char>(read_file(path).at(offset) ^ 1);
    std::fstream(path).seekp(static_cast<std::streamoff>(offset)).put(flipped);
  }

  /// The restore either names the file and changes nothing, or did not need what is damaged.
  bool is_named_by_restore(const fs::path& file) {
    BackupVerifyReport report;
    must_fail(verify_backups(folder_, report), ErrorCode::corruption, file.string());
    EXPECT_EQ(report.damage.size(), 1);
    write_file(store_, "precious");
    const Status status = restore_backup(folder_, store_, {.replace = true}).status();
    EXPECT_EQ(std::distance(fs::directory_iterator(dir_ / ""), {}), 2);
    if (status) {
      require_contents(must(Db::open(store_, read_only(options_))).snapshot(), model_);
      return false;
    }
    must_fail(status, ErrorCode::corruption, file.string());
    EXPECT_EQ(read_file(store_), "precious");
    EXPECT_THAT(report.damaged_ids, testing::Contains(2));
    const auto drive = new_drive();
    must_fail(restore_backup(folder_, drive), ErrorCode::corruption, file.string());
    EXPECT_EQ(drive->counters().writes, 0);
    return true;
  }

  Model first_;
  fs::path store_ = dir_ / "store";
};

TEST_P(DamagedBackups, EachFileIsNamedBeforeAnythingIsReplaced) {
  for (const auto& [path, size] : files_below(folder_)) {
    if (size == 0) continue;
    SCOPED_TRACE(path);
    const bool is_needed = path.extension() != ".marks" && path != folder_ / "000001/manifest";
    const std::string bytes = read_file(path);
    flip(path, size / 2);
    EXPECT_EQ(is_named_by_restore(path), is_needed);
    write_file(path, bytes.substr(0, size - 1));
    EXPECT_EQ(is_named_by_restore(path), is_needed);
    fs::remove(path);
    EXPECT_EQ(is_named_by_restore(path), is_needed);
    write_file(path, bytes);
  }
}

TEST_P(DamagedBackups, VerifyFindsAFlipAtEitherEndOfEveryFile) {
  BackupVerifyReport report;
  for (const auto& [path, size] : files_below(folder_)) {
    for (std::size_t i = 0; i < std::min<std::size_t>(size, 50); i += 3) {
      for (const std::size_t offset : {i, size - 1 - i}) {
        flip(path, offset);
        must_fail(verify_backups(folder_, report), ErrorCode::corruption, path.string());
        flip(path, offset);
      }
    }
  }
  must(verify_backups(folder_, report));
  EXPECT_EQ(report.files, files_below(folder_).size() - 1);
}

TEST_P(DamagedBackups, AWholeFileInTheWrongPlaceIsNamed) {
  must(add_backup(db_, dir_ / "one"));
  must(add_backup(db_, dir_ / "two"));
  const fs::path keys = "000001/1.keys";
  fs::copy_file(dir_ / "one" / keys, dir_ / "two" / keys, fs::copy_options::overwrite_existing);
  must_fail(restore_backup(dir_ / "two", store_), ErrorCode::corruption, "1.keys is not the file");
  fs::copy_file(folder_ / "000001/manifest", folder_ / "000002/manifest",
                fs::copy_options::overwrite_existing);
  must_fail(restore_backup(folder_, store_), ErrorCode::corruption, "belongs to another backup");
  EXPECT_FALSE(fs::exists(store_));
}

TEST_P(DamagedBackups, TheNextBackupDoesWithoutWhatItFindsDamaged) {
  const fs::path values = file_ending("000001", ".values");
  fs::remove(values);
  EXPECT_THAT(back_up().damage, testing::HasSubstr(values.string() + " is missing"));

  flip(file_ending("000003", ".marks"), 50);
  put("key", "value");
  EXPECT_THAT(back_up().damage, testing::HasSubstr(".marks is damaged"));

  flip(file_ending("000004", ".keys"), 50);
  remove_range(3, 5);
  EXPECT_THAT(back_up().damage, testing::HasSubstr(".keys is damaged"));

  EXPECT_EQ(back_up().damage, "");
  flip(folder_ / "000006/manifest", 50);
  EXPECT_THAT(back_up().damage, testing::HasSubstr("000006/manifest is damaged"));
  BackupVerifyReport report;
  must(verify_backups(folder_, report, 7));
  must_fail(verify_backups(folder_, report), ErrorCode::corruption, "there is more damage");
  EXPECT_THAT(report.damaged_ids, testing::ElementsAre(1, 2, 3, 4, 6));
}

TEST_P(DamagedBackups, APruneKeepsWholeBackupsRatherThanABrokenOne) {
  fs::remove(file_ending("000002", ".keys"));
  must_fail(prune_backups(folder_, 1), ErrorCode::corruption, "nothing was pruned");
  must(add_backup(db_, folder_));
  fs::remove(folder_ / "000002/manifest");
  flip(folder_ / "000003/manifest", 50);
  EXPECT_THAT(must(list_backups(folder_)).at(1).damage, testing::HasSubstr("manifest is missing"));
  must_fail(prune_backups(folder_, 1), ErrorCode::corruption, "000003/manifest");

  EXPECT_EQ(must(remove_backup(folder_, 2)), 0);
  EXPECT_GT(must(remove_backup(folder_, 3)), 0);
  EXPECT_EQ(bytes_below(folder_), must(list_backups(folder_)).at(0).bytes);
  require_contents(restored(folder_).snapshot(), first_);
}

TEST_P(DamagedBackups, DamageInTheStoreFailsTheBackup) {
  must(db_.compact());
  const std::uint64_t block = must(db_.inspect(numbered_key(7))).page.block;
  must(db_.close());
  write_blocks(*drive_, block, std::string(kBlockSize, 'x'));
  db_ = must(Db::open(drive_, options_));
  const auto files = files_below(folder_);
  must_fail(add_backup(db_, folder_), ErrorCode::corruption, "block " + std::to_string(block));
  EXPECT_EQ(files_below(folder_), files);
  must_fail(write_backup_stream(db_, [](std::string_view) { return Status{}; }),
            ErrorCode::corruption, "block " + std::to_string(block));
}

INSTANTIATE_TEST_SUITE_P(, DamagedBackups, kBothLayouts, name_of_layout);

}  // namespace
}  // namespace deltaleaf::test
