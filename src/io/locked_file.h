#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

#include "deltaleaf/device.h"
#include "io/posix.h"

namespace deltaleaf::internal {

/// An open regular file or block device, and the lock on it.
class LockedFile {
 public:
  static Result<LockedFile> open(const std::string& path, const FileOptions& options);

  LockedFile(LockedFile&&) noexcept = default;
  LockedFile& operator=(LockedFile&&) = delete;
  ~LockedFile();

  [[nodiscard]] int fd() const { return descriptor_.get(); }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool is_block_device() const { return is_block_device_; }
  /// The present length in bytes.
  Result<std::uint64_t> length() const;

 private:
  LockedFile(Descriptor descriptor, std::string path, bool is_block_device);

  Descriptor descriptor_;
  std::string path_;
  bool is_block_device_;
  pid_t opener_;
};

}  // namespace deltaleaf::internal
