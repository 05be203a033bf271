#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace deltaleaf::io_test {

/// A fresh temporary directory, removed with all that it holds.
class ScratchDirectory {
 public:
  ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// A loop device over a new sparse file. The kernel detaches it even if the test dies.
class LoopDevice {
 public:
  explicit LoopDevice(std::uint64_t bytes, std::uint32_t sector_size = 512);
  LoopDevice(const LoopDevice&) = delete;
  LoopDevice& operator=(const LoopDevice&) = delete;
  ~LoopDevice();

  /// False without root, or without the loop driver.
  explicit operator bool() const { return !path_.empty(); }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::filesystem::path backing_file() const { return directory_ / "disk"; }

 private:
  ScratchDirectory directory_;
  std::string path_;
  int fd_ = -1;
};

inline constexpr const char* kNeedsLoopDevice = "needs root and a free loop device";

/// Makes ext4 or btrfs on a loop device, and mounts it on a scratch directory.
class MountedFileSystem {
 public:
  explicit MountedFileSystem(const LoopDevice& device, const std::string& type = "ext4");
  MountedFileSystem(const MountedFileSystem&) = delete;
  MountedFileSystem& operator=(const MountedFileSystem&) = delete;
  ~MountedFileSystem();

  explicit operator bool() const { return mounted_; }
  [[nodiscard]] const std::filesystem::path& path() const { return directory_.path(); }

 private:
  ScratchDirectory directory_;
  bool mounted_ = false;
};

inline constexpr const char* kNeedsMount = "needs root, a free loop device, and that mkfs";

std::string read_file(const std::filesystem::path& path);
/// Creates the directories above it too.
void write_file(const std::filesystem::path& path, const std::string& contents);

}  // namespace deltaleaf::io_test
