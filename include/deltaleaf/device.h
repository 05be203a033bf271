#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "deltaleaf/export.h"
#include "deltaleaf/status.h"

namespace deltaleaf {

inline constexpr std::size_t kBlockSize = 4096;

/// Whole blocks, from `block` on. The store passes memory aligned to kBlockSize.
struct ReadRequest {
  std::uint64_t block = 0;
  std::span<std::byte> buffer;
};

/// Whole blocks, from `block` on. The store passes memory aligned to kBlockSize.
struct WriteRequest {
  std::uint64_t block = 0;
  std::span<const std::byte> data;
};

struct BlockRange {
  std::uint64_t block = 0;
  std::uint64_t count = 0;
};

/// An array of 4 KiB blocks. Many threads call it at once.
///
/// The store relies on two things only: a flush makes the writes that returned before it durable,
/// and a write that is cut, fails or overlaps a read shows each 512 B sector old or new.
class DELTALEAF_API Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  /// Runs the requests in any order, and returns when none is in flight, even after a failure.
  virtual Status read(std::span<const ReadRequest> requests) = 0;
  /// As read(). A full device reports ErrorCode::no_space.
  virtual Status write(std::span<const WriteRequest> requests) = 0;
  /// Says that the blocks' contents are no longer needed. They may read as anything afterwards.
  virtual Status trim(std::span<const BlockRange> ranges) = 0;
  /// Makes earlier writes, and the size, durable.
  virtual Status flush() = 0;

  /// Requests stay below it.
  [[nodiscard]] virtual std::uint64_t block_count() const = 0;
  /// Grows or shrinks the device. One of fixed size ignores shrinking and refuses to grow.
  virtual Status resize(std::uint64_t blocks) {
    if (blocks <= block_count()) return {};
    return Error(ErrorCode::no_space, "the device has no free blocks left");
  }

  /// A trim of fewer blocks has no effect. The store overwrites such ranges with zeros instead,
  /// which frees their flash on a compressing drive. It is asked once.
  [[nodiscard]] virtual std::uint64_t shortest_trim() const { return 1; }

  /// Names the I/O path in use, for Stats::io_path.
  [[nodiscard]] virtual std::string io_path() const { return "custom device"; }
  /// For Stats::file_system_note.
  [[nodiscard]] virtual std::string file_system_note() const { return {}; }

  /// As write(), for blocks that will soon be written again. Until the next flush they may stay in
  /// a cache that outlives the process. Options::survive_process_death uses it.
  virtual Status write_buffered(const WriteRequest& request) { return write({&request, 1}); }
};

struct FileOptions {
  /// Takes a shared lock and never writes. Otherwise the lock is exclusive.
  bool read_only = false;
  bool create_if_missing = true;
  /// Each is a wish: where the kernel or file system refuses, the device does without.
  bool direct_io = true;
  bool io_uring = true;
  /// The permissions of a new file, less the umask.
  std::uint32_t mode = 0644;
};

/// Opens and locks a regular file or a block device, without changing its contents. Unlike a store
/// that is opened by its path, it lets no reader in beside a writer.
/// A file's last, partial block counts as a block, and reads as if padded with zeros.
/// A forked child inherits the device and its lock only if nothing has read or written it yet.
/// Otherwise its calls give ErrorCode::closed in the child.
DELTALEAF_API Result<std::shared_ptr<Device>> open_file_device(const std::filesystem::path& path,
                                                               const FileOptions& options = {});

}  // namespace deltaleaf
