#include "io/locked_file.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <system_error>
#include <thread>

#include "io/path_kind.h"

namespace deltaleaf::internal {
namespace {

namespace fs = std::filesystem;

// Others hold a block device for a moment without using it: udev locks it while it looks for a
// file system, and a reader claims it to see that it is not mounted.
constexpr std::chrono::milliseconds kRetryPause{10};
// A killed process keeps its claim and its lock until the kernel has ended its io_uring requests,
// which is a little after its parent hears that it is dead.
constexpr int kClaimAttempts = 50;
constexpr int kUdevAttempts = 100;

template <class Call>
int retry_while(int busy_error, int attempts, Call call) {
  int result = retry_interrupted(call);
  for (int attempt = 1; result < 0 && errno == busy_error && attempt < attempts; ++attempt) {
    std::this_thread::sleep_for(kRetryPause);
    result = retry_interrupted(call);
  }
  return result;
}

Result<Descriptor> open_descriptor(const std::string& path, int flags) {
  Descriptor file(retry_while(EBUSY, kClaimAttempts, [&] {
    return ::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0644);
  }));
  if (!file && errno == EBUSY) {
    return Error(ErrorCode::locked, path + " is mounted or in use: unmount it, or stop its user");
  }
  if (!file) return posix_error(errno, (flags & O_CREAT) != 0 ? "create" : "open", path);
  if (file.get() > STDERR_FILENO) return file;
  // A program that closed its standard streams must not print into the store.
  Descriptor moved(::fcntl(file.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  if (!moved) return posix_error(errno, "open", path);
  return moved;
}

Status check_block_device(int fd, const std::string& path, bool read_only) {
  int sector_size = 0;
  int write_protected = 0;
  if (::ioctl(fd, BLKSSZGET, &sector_size) != 0 || ::ioctl(fd, BLKROGET, &write_protected) != 0) {
    return posix_error(errno, "query", path);
  }
  if (static_cast<std::size_t>(sector_size) > kBlockSize) {
    return Error(ErrorCode::invalid_argument,
                 path + " has sectors of " + std::to_string(sector_size) +
                     " bytes: format it with sectors of 4096 bytes or less");
  }
  if (write_protected != 0 && !read_only) return posix_error(EROFS, "write to", path);
  return {};
}

Result<Descriptor> open_block_device(const std::string& path, bool read_only) {
  Result<Descriptor> device = open_descriptor(path, (read_only ? O_RDONLY : O_RDWR) | O_EXCL);
  // Readers may share, so one keeps the kernel's exclusive claim only to see that it is free.
  if (device && read_only) device = open_descriptor(path, O_RDONLY);
  if (!device) return device;
  if (Status usable = check_block_device(device->get(), path, read_only); !usable) return usable;
  return device;
}

/// A mistyped device name would otherwise become a file in memory, gone at the next boot.
bool is_among_device_nodes(const fs::path& path) {
  std::error_code ignored;
  const fs::path parent = fs::canonical(fs::absolute(path, ignored).parent_path(), ignored);
  struct stat folder{};
  struct stat devices{};
  return (parent.string() + "/").starts_with("/dev/") && ::stat(parent.c_str(), &folder) == 0 &&
         ::stat("/dev", &devices) == 0 && folder.st_dev == devices.st_dev;
}

Result<Descriptor> open_path(const std::string& path, const FileOptions& options) {
  struct stat info{};
  if (::stat(path.c_str(), &info) != 0) {
    const int error = errno;
    const bool may_create = options.create_if_missing && !options.read_only;
    if (error != ENOENT || !may_create || is_among_device_nodes(path)) {
      return posix_error(error, "open", path);
    }
    return open_descriptor(path, O_RDWR | O_CREAT);
  }
  // Checked before opening, which can block on a FIFO and act on a character device.
  if (Status kind = check_path_kind(path, info); !kind) return kind;
  if (S_ISBLK(info.st_mode)) return open_block_device(path, options.read_only);
  return open_descriptor(path, options.read_only ? O_RDONLY : O_RDWR);
}

Status lock(int fd, const std::string& path, bool shared, int attempts) {
  const int operation = (shared ? LOCK_SH : LOCK_EX) | LOCK_NB;
  if (retry_while(EWOULDBLOCK, attempts, [&] { return ::flock(fd, operation); }) == 0) return {};
  if (errno != EWOULDBLOCK) return posix_error(errno, "lock", path);
  return Error(ErrorCode::locked, path + " is in use: " + (shared ? "a writer" : "another user") +
                                      " holds its lock, in this process or another");
}

Status sync_parent_directory(const std::string& path) {
  std::error_code error;
  const fs::path parent = fs::canonical(path, error).parent_path();
  if (error) return posix_error(error.value(), "find the directory of", path);
  const Descriptor directory(::open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // A directory that we may not list, or that its file system cannot sync, allows no more.
  if (directory ? ::fsync(directory.get()) == 0 || errno == EINVAL : errno == EACCES) return {};
  return posix_error(errno, "sync the directory of", path);
}

}  // namespace

Result<LockedFile> LockedFile::open(const std::string& path, const FileOptions& options) {
  if (path.empty() || path.find('\0') != std::string::npos) {
    return Error(ErrorCode::invalid_argument, "the store's path is empty or holds a zero byte");
  }
  Result<Descriptor> descriptor = open_path(path, options);
  if (!descriptor) return descriptor.status();
  struct stat info{};
  if (::fstat(descriptor->get(), &info) != 0) return posix_error(errno, "query", path);
  const bool is_block_device = S_ISBLK(info.st_mode);
  const int attempts = is_block_device ? kUdevAttempts : kClaimAttempts;
  if (Status held = lock(descriptor->get(), path, options.read_only, attempts); !held) return held;

  LockedFile file(std::move(*descriptor), path, is_block_device);
  // An empty file is new, or its creator died and may not have synced its name.
  if (!is_block_device && !options.read_only && info.st_size == 0) {
    if (Status synced = sync_parent_directory(path); !synced) return synced;
  }
  return file;
}

LockedFile::LockedFile(Descriptor descriptor, std::string path, bool is_block_device)
    : descriptor_(std::move(descriptor)),
      path_(std::move(path)),
      is_block_device_(is_block_device),
      opener_(::getpid()) {}

LockedFile::~LockedFile() {
  // A forked child shares the lock. Closing alone would leave it held while the child lives, and
  // unlocking in the child would take it from the parent.
  if (descriptor_ && ::getpid() == opener_) ::flock(fd(), LOCK_UN);
}

Result<std::uint64_t> LockedFile::length() const {
  if (is_block_device_) {
    std::uint64_t bytes = 0;
    if (::ioctl(fd(), BLKGETSIZE64, &bytes) != 0) return posix_error(errno, "measure", path_);
    return bytes;
  }
  struct stat info{};
  if (::fstat(fd(), &info) != 0) return posix_error(errno, "measure", path_);
  return static_cast<std::uint64_t>(info.st_size);
}

}  // namespace deltaleaf::internal
