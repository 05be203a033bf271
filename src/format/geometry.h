#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "base/types.h"
#include "deltaleaf/options.h"

namespace deltaleaf::internal {

inline constexpr std::size_t kMaxPageSize = 32 * kKiB;
inline constexpr std::size_t kMaxPageBlocks = kMaxPageSize / kBlockSize;
/// A stored key is a tree's prefix and the user's key.
inline constexpr std::size_t kMaxTreePrefixSize = 5;
inline constexpr std::size_t kMaxStoredKeySize = kMaxTreePrefixSize + kMaxKeySize;
/// With the longest key, such a value still fits one block.
inline constexpr std::size_t kMaxInlineValueSize = 3000;
/// No block number reaches this, which keeps sums of them from overflowing.
inline constexpr std::uint64_t kMaxBlocks = std::uint64_t{1} << 40;
inline constexpr std::uint64_t kMaxSequence = std::uint64_t{1} << 62;

/// A record's weight is what it takes in memory. Front coding can make that far more than it takes
/// on the device, so a leaf is bounded by both.
inline constexpr std::size_t kRecordOverhead = 8;
inline constexpr std::size_t kMaxLeafWeight = 63 * kKiB;
/// The rest is left for the log.
inline constexpr std::size_t kMaxPageWeight = 36 * kKiB;

inline constexpr std::size_t kMaxPackedFrames = 4;
/// A packed frame's seal, and the header of its piece.
inline constexpr std::size_t kPackedFrameOverhead = 8;

/// What is fixed when a store is created: the shape of its extents, and the limit of its keys.
struct Geometry {
  std::uint32_t page_size = 0;
  std::uint32_t log_blocks = 0;
  std::uint32_t max_key_size = kMaxKeySize;
  /// Random. It seeds the hashes in the pieces of long keys, so a copy of the store keeps it.
  std::uint64_t key_seed = 0;
  Compression compression = Compression::none;

  [[nodiscard]] bool valid() const {
    return std::has_single_bit(page_size) && page_size >= kBlockSize && page_size <= kMaxPageSize &&
           log_blocks <= kMaxLongLogBlocks && max_key_size >= kMaxKeySize &&
           max_key_size <= kMaxLongKeySize && compression <= Compression::lz4;
  }
  /// Whether it has the layout for ordinary drives, in which extents differ in size.
  [[nodiscard]] bool is_packed() const { return compression != Compression::none; }
  /// A packed page may pass `page_size`, so that it can end where a block does.
  [[nodiscard]] std::size_t max_packed_weight() const { return std::size_t{page_size} * 3 / 2; }
  /// The most that a page, and an extent, can take.
  [[nodiscard]] std::size_t page_blocks() const {
    return is_packed() ? blocks_for(max_packed_weight() + kMaxPackedFrames * kPackedFrameOverhead)
                       : page_size / kBlockSize;
  }
  [[nodiscard]] std::size_t extent_blocks() const { return page_blocks() + log_blocks; }
  /// For estimates: what a page's worth of records takes, if it does not compress.
  [[nodiscard]] std::size_t usual_extent_blocks() const {
    return is_packed() ? page_size / kBlockSize + 1 : extent_blocks();
  }
  /// Extents start at a multiple of this, and are as long as one.
  [[nodiscard]] std::size_t extent_unit() const { return is_packed() ? 1 : extent_blocks(); }
  /// The log blocks of a leaf whose page uses so many blocks. A short log is asked for to keep
  /// reads short, so only a long one also gets the rest of the page's room.
  [[nodiscard]] std::size_t log_room(std::size_t used_page_blocks) const {
    return log_blocks >= kMaxPageBlocks ? extent_blocks() - used_page_blocks : log_blocks;
  }
  /// Longer values get blocks of their own.
  [[nodiscard]] std::size_t max_inline_value() const {
    return std::min<std::size_t>(page_size / 4, kMaxInlineValueSize);
  }
};

}  // namespace deltaleaf::internal
