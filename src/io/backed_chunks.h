#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "deltaleaf/device.h"

namespace deltaleaf::internal {

/// Fills a file's holes a chunk at a time, ahead of writes. A write into a hole allocates under the
/// file's exclusive lock, which stops every other read and write, and leaves the file in fragments.
class BackedChunks {
 public:
  static constexpr std::uint64_t kChunkBlocks = 256;

  explicit BackedChunks(int fd) : fd_(fd) {}

  /// It cannot fail: the writes will tell of a full disk.
  void prepare(std::span<const WriteRequest> requests, std::uint64_t file_blocks);
  /// Says that the range may have holes now.
  void forget(BlockRange range);

 private:
  const int fd_;
  std::mutex mutex_;
  std::vector<bool> backed_;
};

}  // namespace deltaleaf::internal
