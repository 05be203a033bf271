#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include <cstdint>
#include <string>

#include "deltaleaf/device.h"
#include "io/descriptor.h"
#include "io/posix.h"

namespace deltaleaf::internal {

/// An open regular file or block device, and the lock on it.
class LockedFile {
 public:
  static Result<LockedFile> open(const std::string& path, const FileOptions& options);
  /// For reading, and without a lock.
  static Result<LockedFile> open_unlocked(const std::string& path);
  /// Locks a file that is open already. `path` is for messages.
  static Result<LockedFile> lock(Descriptor descriptor, const std::string& path, bool shared);

  LockedFile(LockedFile&&) noexcept = default;
  LockedFile& operator=(LockedFile&&) = delete;
  ~LockedFile();

  [[nodiscard]] int fd() const { return descriptor_.get(); }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool is_block_device() const { return is_block_device_; }
  /// The present length in bytes.
  Result<std::uint64_t> length() const;

  [[nodiscard]] bool try_lock_shared() const;
  void unlock() const;

  /// False in a forked child whose copy of the descriptor is closed, or is now another file's.
  [[nodiscard]] bool is_open() const;
  void set_inherited(bool inherited) { descriptor_.set_inherited(inherited); }

 private:
  LockedFile(Descriptor descriptor, std::string path, const struct stat& info);

  static Result<LockedFile> adopt(Descriptor descriptor, const std::string& path);

  Descriptor descriptor_;
  std::string path_;
  bool is_block_device_;
  dev_t file_system_;
  ino_t inode_;
  pid_t opener_;
};

/// Accepts the nine permission bits only.
Status check_file_mode(std::uint32_t mode);

}  // namespace deltaleaf::internal
