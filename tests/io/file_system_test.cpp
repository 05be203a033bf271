#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>

#include "deltaleaf/db.h"
#include "io/blocks.h"
#include "io/descriptor.h"
#include "io/partial_file.h"
#include "io/pretended_file_system.h"
#include "io/scratch.h"

namespace deltaleaf::io_test {
namespace {

constexpr std::uint32_t kZfs = 0x2fc12fc1;

testing::AssertionResult notes(const Device& device, std::string_view words) {
  const std::string note = device.file_system_note();
  if (note.find(words) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the note is: " << note;
}

bool is_no_cow(const std::filesystem::path& path) {
  const auto file = internal::Descriptor::open(AT_FDCWD, path.c_str(), O_RDONLY);
  int flags = 0;
  return ::ioctl(file.get(), FS_IOC_GETFLAGS, &flags) == 0 && (flags & FS_NOCOW_FL) != 0;
}

class FileSystems : public testing::Test {
 protected:
  ScratchDirectory directory_;
  std::filesystem::path path_ = directory_ / "store";
};

TEST_F(FileSystems, NewFileOnBtrfsBecomesNoCowAndKeepsItsOtherFlags) {
  PretendedFileSystem btrfs(BTRFS_SUPER_MAGIC);
  btrfs.flags = FS_NOATIME_FL;
  EXPECT_TRUE(notes(*must_open(path_), "This file is no-COW"));
  EXPECT_EQ(btrfs.flags, FS_NOATIME_FL | FS_NOCOW_FL);
}

TEST_F(FileSystems, CopyOnBtrfsBecomesNoCow) {
  const PretendedFileSystem btrfs(BTRFS_SUPER_MAGIC);
  const auto copy = internal::PartialFile::create(path_, {});
  ASSERT_TRUE(succeeds(copy.status()));
  EXPECT_TRUE(notes(*copy->device(), "This file is no-COW"));
}

TEST_F(FileSystems, FileThatHasDataOrIsOnlyReadKeepsItsFlags) {
  write_file(path_, "data");
  write_file(directory_ / "empty", "");
  PretendedFileSystem btrfs(BTRFS_SUPER_MAGIC);
  EXPECT_TRUE(notes(*must_open(path_), "chattr +C"));
  EXPECT_TRUE(notes(*must_open(directory_ / "empty", {.read_only = true}), "is not no-COW"));
  EXPECT_EQ(btrfs.flags, 0);
}

TEST_F(FileSystems, RefusalOfNoCowLeavesAWorkingDeviceThatSaysSo) {
  PretendedFileSystem btrfs(BTRFS_SUPER_MAGIC);
  btrfs.refusal = EINVAL;
  const auto device = must_open(path_, {}, 10);
  EXPECT_TRUE(notes(*device, "is not no-COW"));
  EXPECT_TRUE(round_trip(*device, 0, 2, 2));
}

TEST_F(FileSystems, ZfsNoteGivesTheRecordSizeThatTheFileWillHave) {
  PretendedFileSystem zfs(kZfs);
  zfs.block_size = 128 << 10;
  zfs.file_block_size = 512;
  EXPECT_TRUE(notes(*must_open(path_, {}, 100), "records of 128 KiB"));
  EXPECT_EQ(zfs.flags, 0);

  // The file now has several records, so the dataset's setting no longer matters.
  zfs.block_size = 4 << 10;
  zfs.file_block_size = 64 << 10;
  EXPECT_TRUE(notes(*must_open(path_), "records of 64 KiB"));
  zfs.block_size = 128 << 10;
  zfs.file_block_size = 4 << 10;
  EXPECT_TRUE(notes(*must_open(path_), "nothing to set"));
}

TEST_F(FileSystems, OthersGetNoFlagAndNoNote) {
  PretendedFileSystem ext4(EXT4_SUPER_MAGIC);
  EXPECT_EQ(must_open(path_)->file_system_note(), "");
  EXPECT_EQ(ext4.flags, 0);
}

TEST_F(FileSystems, BlockDeviceHasNoNoteWhereverItsNodeLies) {
  const LoopDevice loop(1 << 20);
  if (!loop) GTEST_SKIP() << kNeedsLoopDevice;
  const PretendedFileSystem zfs(kZfs);
  EXPECT_EQ(must_open(loop.path())->file_system_note(), "");
}

TEST(RealBtrfs, StoreAndItsBackupAreNoCowAndAnOlderFileIsNot) {
  const LoopDevice loop(256 << 20);
  const MountedFileSystem mount(loop, "btrfs");
  if (!mount) GTEST_SKIP() << kNeedsMount;
  Result<Db> db = Db::open(mount.path() / "store");
  ASSERT_TRUE(succeeds(db.status()));
  ASSERT_TRUE(succeeds(db->put("key", "value")));
  ASSERT_TRUE(succeeds(db->backup(mount.path() / "copy")));
  ASSERT_TRUE(succeeds(db->close()));
  for (const char* name : {"store", "copy"}) {
    EXPECT_TRUE(is_no_cow(mount.path() / name)) << name;
    EXPECT_TRUE(notes(*must_open(mount.path() / name), "This file is no-COW"));
  }
  write_file(mount.path() / "older", "data");
  EXPECT_TRUE(notes(*must_open(mount.path() / "older"), "is not no-COW"));
}

}  // namespace
}  // namespace deltaleaf::io_test
