#pragma once

#include <cstdint>
#include <optional>

namespace deltaleaf::io_test {

/// While it lives, this thread's files seem to lie on another file system. The test program
/// replaces fstatfs, fstat and ioctl, so the code under test needs no hook.
struct PretendedFileSystem {
  explicit PretendedFileSystem(std::uint32_t magic_number);
  PretendedFileSystem(const PretendedFileSystem&) = delete;
  PretendedFileSystem& operator=(const PretendedFileSystem&) = delete;
  ~PretendedFileSystem();

  std::uint32_t magic;
  int block_size = 4096;
  std::optional<int> file_block_size;
  /// Those that lsattr shows, the same for every file.
  int flags = 0;
  /// An errno for every attempt to change them, or 0.
  int refusal = 0;
};

}  // namespace deltaleaf::io_test
