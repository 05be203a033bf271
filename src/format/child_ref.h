#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "base/types.h"
#include "format/geometry.h"
#include "format/log_filter.h"
#include "format/sweep.h"

namespace deltaleaf::internal {

inline constexpr std::size_t kMaxBlockHeadSize = 4;

/// What a twig, the lowest inner node, knows of a leaf. It is enough to append to the leaf's log,
/// to decide on a rebase, and to find a key's block, without reading the page.
struct LeafRef {
  Address extent = Address::none;
  std::uint32_t page_checksum = 0;
  /// Of the open log block, the last one in use. Each block vouches for the one before it.
  std::uint32_t open_checksum = 0;
  LogFilter log_keys;
  /// Where one frame gives way to the next: the `head_size` bytes of a key after `page_prefix`.
  std::array<std::uint32_t, kMaxPageBlocks - 1> block_heads{};
  SweepTime sweep_at = kNoSweep;
  /// About the size of the large values that the page and the log name.
  float large_bytes = 0;
  /// The weight of the log's deltas that expire, with their large values.
  std::uint16_t log_expiring = 0;
  /// Of its records.
  std::uint16_t page_bytes = 0;
  std::uint16_t open_bytes = 0;
  /// Of the page's records and all the log's deltas.
  std::uint16_t weight = 0;
  std::uint16_t page_records = 0;
  std::uint16_t log_removes = 0;
  /// The bytes that the page's keys share.
  std::uint16_t page_prefix = 0;
  std::uint8_t head_size = 0;
  /// In use. The log starts where the page ends, so that one read takes both and no gap.
  std::uint8_t page_blocks = 0;
  std::uint8_t log_blocks = 0;
  /// A bit for each block of the page after the first: it goes on with the frame before it.
  std::uint8_t continued_blocks = 0;
  bool may_own_large_values = false;
  /// A record or delta has operands or an expiry.
  bool has_steps = false;

  [[nodiscard]] bool exists() const { return extent != Address::none; }
  [[nodiscard]] Run run(const Geometry& geometry) const {
    return {extent, geometry.extent_blocks()};
  }
  [[nodiscard]] Address log_block(std::size_t index) const {
    return extent + (page_blocks + index);
  }
  [[nodiscard]] bool starts_frame(std::size_t block) const {
    return block == 0 || (continued_blocks >> (block - 1) & 1) == 0;
  }
  /// The blocks of the frame that starts at this one.
  [[nodiscard]] std::size_t frame_blocks(std::size_t block) const {
    return 1 + static_cast<std::size_t>(std::countr_one(unsigned{continued_blocks} >> block));
  }
  /// What one read must cover to load the leaf.
  [[nodiscard]] std::size_t blocks_in_use() const { return std::size_t{page_blocks} + log_blocks; }
};

/// A twig's own log. It has the `room` blocks after the twig: its summary grows from their start,
/// and its blocks of deltas from their end.
struct TwigLogRef {
  /// Of the open summary block. Each vouches for the one before it, and for the blocks it lists.
  std::uint32_t open_checksum = 0;
  std::uint16_t open_bytes = 0;
  /// It takes only so many more, since a remove frees nothing until it has reached its leaf.
  std::uint16_t removes_left = 0;
  std::uint8_t room = 0;
  std::uint8_t summary_blocks = 0;
  std::uint8_t delta_blocks = 0;

  [[nodiscard]] bool empty() const { return delta_blocks == 0; }
};

/// What lies below an inner node, in short.
struct Digest {
  /// About how many records the leaves hold, and how long they are. With no keys it is not known.
  float keys = 0;
  float bytes = 0;
  /// No later than that of any leaf, or than the last expiry of any run in a twig's log.
  SweepTime sweep_at = kNoSweep;

  static Digest of(const LeafRef& leaf);
};

/// What a branch, or the superblock, knows of an inner node. A twig without leaves has no block.
struct NodeRef {
  Address address = Address::none;
  /// For a twig: its leaves and its log hold every commit up to this one, and none after it.
  Sequence flushed = Sequence::none;
  std::uint32_t checksum = 0;
  std::uint32_t bytes = 0;
  TwigLogRef log;
  Digest digest;

  [[nodiscard]] bool exists() const { return address != Address::none; }
  [[nodiscard]] Run run() const { return {address, std::uint64_t{1} + log.room}; }
  [[nodiscard]] Address summary_block(std::size_t index) const { return address + (1 + index); }
  [[nodiscard]] Address delta_block(std::size_t index) const {
    return address + (log.room - index);
  }
};

}  // namespace deltaleaf::internal
