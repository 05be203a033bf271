#include "io/file_space.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <limits>

namespace deltaleaf::internal {
namespace {

bool is_unsupported(int error) {
  return error == EOPNOTSUPP || error == ENOSYS || error == ENOTTY || error == EINVAL;
}

/// Growing past RLIMIT_FSIZE raises SIGXFSZ, which ends the program, so look before asking.
std::uint64_t max_file_blocks() {
  std::uint64_t bytes = std::numeric_limits<off_t>::max();
  if (rlimit limit{}; ::getrlimit(RLIMIT_FSIZE, &limit) == 0) {
    bytes = std::min<std::uint64_t>(bytes, limit.rlim_cur);
  }
  return bytes / kBlockSize;
}

int truncate_to(int fd, off_t length) {
  return retry_interrupted([&] { return ::ftruncate(fd, length); }) == 0 ? 0 : errno;
}

int extend(int fd, off_t from, off_t to) {
  if (retry_interrupted([&] { return ::fallocate(fd, 0, from, to - from); }) == 0) return 0;
  const int error = errno;
  if (is_unsupported(error)) return truncate_to(fd, to);
  truncate_to(fd, from);  // A failed fallocate keeps what it got, which fills the disk.
  return error;
}

}  // namespace

Status resize_file(const LockedFile& file, std::uint64_t blocks) {
  const Result<std::uint64_t> length = file.length();
  if (!length) return length.status();
  const auto from = static_cast<off_t>(*length);
  int error = EFBIG;
  if (blocks <= *length / kBlockSize) {
    error = truncate_to(file.fd(), static_cast<off_t>(blocks * kBlockSize));
  } else if (blocks <= max_file_blocks()) {
    error = extend(file.fd(), from, static_cast<off_t>(blocks * kBlockSize));
  }
  if (error == 0) return {};
  return posix_error(error, "resize", file.path() + " to " + std::to_string(blocks) + " blocks");
}

Result<bool> release_blocks(const LockedFile& file, BlockRange range) {
  const std::array<std::uint64_t, 2> bytes{range.block * kBlockSize, range.count * kBlockSize};
  const int result = retry_interrupted([&] {
    if (file.is_block_device()) return ::ioctl(file.fd(), BLKDISCARD, bytes.data());
    return ::fallocate(file.fd(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                       static_cast<off_t>(bytes[0]), static_cast<off_t>(bytes[1]));
  });
  // A hole can need a block of metadata. A trim is only a hint, so on a full disk go without.
  if (result == 0 || errno == ENOSPC || errno == EDQUOT) return true;
  if (is_unsupported(errno)) return false;
  return posix_error(errno, "trim", file.path());
}

}  // namespace deltaleaf::internal
