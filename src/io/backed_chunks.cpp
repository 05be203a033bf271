#include "io/backed_chunks.h"

#include <fcntl.h>

#include <algorithm>

namespace deltaleaf::internal {

void BackedChunks::prepare(std::span<const WriteRequest> requests, std::uint64_t file_blocks) {
  const std::lock_guard lock(mutex_);
  for (const WriteRequest& request : requests) {
    const std::uint64_t chunk = request.block / kChunkBlocks;
    const std::uint64_t first = chunk * kChunkBlocks;
    if (first + kChunkBlocks > file_blocks) continue;
    if (chunk >= backed_.size()) backed_.resize(chunk + 1);
    if (backed_[chunk]) continue;
    backed_[chunk] = true;
    static_cast<void>(::fallocate(fd_, FALLOC_FL_KEEP_SIZE, static_cast<off_t>(first * kBlockSize),
                                  static_cast<off_t>(kChunkBlocks * kBlockSize)));
  }
}

void BackedChunks::forget(BlockRange range) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t end =
      std::min<std::uint64_t>(backed_.size(), (range.block + range.count) / kChunkBlocks + 1);
  for (std::uint64_t chunk = range.block / kChunkBlocks; chunk < end; ++chunk) {
    backed_[chunk] = false;
  }
}

}  // namespace deltaleaf::internal
