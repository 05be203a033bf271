#include "io/file_system.h"

#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cstdint>
#include <optional>

namespace deltaleaf::internal {
namespace {

// ZFS is no part of the kernel, so its headers lack this number.
constexpr std::uint32_t kZfsMagic = 0x2fc12fc1;

struct FileSystem {
  std::uint32_t magic = 0;
  std::uint64_t block_size = 0;
};

FileSystem file_system_of(const LockedFile& file) {
  struct statfs info{};
  // A block device's node may lie on any file system, which then sees none of its writes.
  if (file.is_block_device() || ::fstatfs(file.fd(), &info) != 0) return {};
  return {static_cast<std::uint32_t>(info.f_type), static_cast<std::uint64_t>(info.f_bsize)};
}

std::optional<int> inode_flags(const LockedFile& file) {
  int flags = 0;
  if (::ioctl(file.fd(), FS_IOC_GETFLAGS, &flags) != 0) return std::nullopt;
  return flags;
}

std::string describe_btrfs(const LockedFile& file) {
  if ((inode_flags(file).value_or(0) & FS_NOCOW_FL) != 0) {
    return "This file is no-COW, so Btrfs makes small writes in place, except a block's first "
           "after a snapshot. There is nothing to set.";
  }
  return "This file is not no-COW, so Btrfs puts each small write in a new place and rewrites its "
         "own metadata for it. To stop that, back the store up into a folder that has chattr +C, "
         "and use the copy.";
}

// A file's only record grows with it, up to the dataset's recordsize. From its second record on,
// the file keeps that size, whatever the dataset is set to later.
std::uint64_t zfs_record_size(const LockedFile& file, std::uint64_t of_dataset) {
  struct stat info{};
  if (::fstat(file.fd(), &info) != 0) return of_dataset;
  const auto of_file = static_cast<std::uint64_t>(info.st_blksize);
  return info.st_size > info.st_blksize ? of_file : std::max(of_file, of_dataset);
}

std::string describe_zfs(std::uint64_t record_size) {
  if (record_size <= kBlockSize) {
    return "ZFS keeps this file in records of at most 4 KiB, so a small write rewrites no other "
           "data. There is nothing to set.";
  }
  return "ZFS keeps this file in records of " + std::to_string(record_size / 1024) +
         " KiB, and rewrites a whole record for a write of 4 KiB. To stop that, back the store up "
         "into a dataset that has recordsize=4K, and use the copy.";
}

}  // namespace

void turn_off_copy_on_write(const LockedFile& file) {
  if (file_system_of(file).magic != BTRFS_SUPER_MAGIC) return;
  if (std::optional<int> flags = inode_flags(file)) {
    *flags |= FS_NOCOW_FL;
    ::ioctl(file.fd(), FS_IOC_SETFLAGS, &*flags);
  }
}

std::string describe_small_writes(const LockedFile& file) {
  const FileSystem system = file_system_of(file);
  if (system.magic == BTRFS_SUPER_MAGIC) return describe_btrfs(file);
  if (system.magic == kZfsMagic) return describe_zfs(zfs_record_size(file, system.block_size));
  return {};
}

}  // namespace deltaleaf::internal
