#include "io/locked_file.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <optional>
#include <system_error>
#include <thread>

#include "io/file_marks.h"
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

Result<Descriptor> open_descriptor(const std::string& path, int flags, std::uint32_t mode = 0) {
  Descriptor file;
  retry_while(EBUSY, kClaimAttempts, [&] {
    file = Descriptor::open(AT_FDCWD, path.c_str(), flags | O_NOCTTY, mode);
    return file.get();
  });
  if (!file && errno == EBUSY) {
    return Error(ErrorCode::locked, path + " is mounted or in use: unmount it, or stop its user");
  }
  if (!file) return posix_error(errno, (flags & O_CREAT) != 0 ? "create" : "open", path);
  return file;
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

Result<Descriptor> open_path(const std::string& path, const FileOptions& options) {
  struct stat info{};
  if (::stat(path.c_str(), &info) != 0) {
    const int error = errno;
    const bool may_create = options.create_if_missing && !options.read_only;
    if (error != ENOENT || !may_create || is_among_device_nodes(path)) {
      return posix_error(error, "open", path);
    }
    return open_descriptor(path, O_RDWR | O_CREAT, options.mode);
  }
  // Checked before opening, which can block on a FIFO and act on a character device.
  if (Status kind = check_path_kind(path, info); !kind) return kind;
  if (S_ISBLK(info.st_mode)) return open_block_device(path, options.read_only);
  return open_descriptor(path, options.read_only ? O_RDONLY : O_RDWR);
}

// A store's writer claims a block device as a mounted file system does, and its mark tells them
// apart.
std::optional<Descriptor> open_beside_writer(const std::string& path) {
  std::error_code unknown;
  if (!fs::is_block_file(path, unknown)) return std::nullopt;
  Result<Descriptor> device = open_descriptor(path, O_RDONLY);
  if (!device) return std::nullopt;
  const auto writers = FileMarks(device->get()).list_others(FileMarks::Kind::writer);
  if (!writers || writers->empty()) return std::nullopt;
  return std::move(*device);
}

Status check_path_text(const std::string& path) {
  if (!path.empty() && path.find('\0') == std::string::npos) return {};
  return Error(ErrorCode::invalid_argument, "the store's path is empty or holds a zero byte");
}

Status take_lock(int fd, const std::string& path, bool shared, int attempts) {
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
  const int failure = sync_folder(AT_FDCWD, parent.c_str());
  return failure == 0 ? Status() : posix_error(failure, "sync the directory of", path);
}

}  // namespace

Status check_file_mode(std::uint32_t mode) {
  if (mode <= ACCESSPERMS) return {};
  return Error(ErrorCode::invalid_argument,
               "the file mode is " + std::to_string(mode) +
                   " in decimal; it must be at most octal 0777, such as 0600");
}

Result<LockedFile> LockedFile::open(const std::string& path, const FileOptions& options) {
  if (Status valid = check_path_text(path); !valid) return valid;
  if (Status valid = check_file_mode(options.mode); !valid) return valid;
  Result<Descriptor> descriptor = open_path(path, options);
  if (!descriptor) return descriptor.status();
  Result<LockedFile> file = lock(std::move(*descriptor), path, options.read_only);
  if (!file || file->is_block_device() || options.read_only) return file;
  const Result<std::uint64_t> length = file->length();
  if (!length) return length.status();
  // An empty file is new, or its creator died and may not have synced its name.
  if (*length == 0) {
    if (Status synced = sync_parent_directory(path); !synced) return synced;
  }
  return file;
}

Result<LockedFile> LockedFile::open_unlocked(const std::string& path) {
  if (Status valid = check_path_text(path); !valid) return valid;
  if (std::optional<Descriptor> device = open_beside_writer(path))
    return adopt(std::move(*device), path);
  Result<Descriptor> descriptor = open_path(path, {.read_only = true});
  if (descriptor) return adopt(std::move(*descriptor), path);
  // A writer may have come meanwhile.
  if (std::optional<Descriptor> device = open_beside_writer(path))
    return adopt(std::move(*device), path);
  return descriptor.status();
}

Result<LockedFile> LockedFile::adopt(Descriptor descriptor, const std::string& path) {
  struct stat info{};
  if (::fstat(descriptor.get(), &info) != 0) return posix_error(errno, "query", path);
  return LockedFile(std::move(descriptor), path, info);
}

Result<LockedFile> LockedFile::lock(Descriptor descriptor, const std::string& path, bool shared) {
  Result<LockedFile> file = adopt(std::move(descriptor), path);
  if (!file) return file;
  const int attempts = file->is_block_device() ? kUdevAttempts : kClaimAttempts;
  if (Status held = take_lock(file->fd(), path, shared, attempts); !held) return held;
  return file;
}

bool LockedFile::try_lock_shared() const { return take_lock(fd(), path_, true, 1).ok(); }

void LockedFile::unlock() const { ::flock(fd(), LOCK_UN); }

LockedFile::LockedFile(Descriptor descriptor, std::string path, const struct stat& info)
    : descriptor_(std::move(descriptor)),
      path_(std::move(path)),
      is_block_device_(S_ISBLK(info.st_mode)),
      file_system_(info.st_dev),
      inode_(info.st_ino),
      opener_(::getpid()) {}

LockedFile::~LockedFile() {
  if (!descriptor_) return;
  // A child may share the lock until it calls exec. Closing alone would leave it held until then,
  // and unlocking in the child would take it from the parent.
  if (::getpid() == opener_) {
    struct flock marks{.l_type = F_UNLCK, .l_whence = SEEK_SET};
    ::fcntl(fd(), F_OFD_SETLK, &marks);
    unlock();
  } else if (!is_open()) {
    descriptor_.disown();
  }
}

bool LockedFile::is_open() const {
  struct stat info{};
  return ::fstat(fd(), &info) == 0 && info.st_dev == file_system_ && info.st_ino == inode_;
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
