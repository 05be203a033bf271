#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "base/bytes.h"
#include "base/types.h"
#include "format/geometry.h"
#include "format/log_filter.h"
#include "format/sweep.h"

namespace deltaleaf::internal {

inline constexpr std::size_t kMaxBlockHeadSize = 4;

/// How a packed leaf lies in its extent.
struct PackedLeaf {
  /// In bytes from the extent's start.
  std::array<std::uint16_t, kMaxPackedFrames> frame_ends{};
  std::uint8_t frames = 0;
  /// The blocks after the page's that are the extent's too.
  std::uint8_t log_room = 0;

  [[nodiscard]] std::size_t frame_start(std::size_t frame) const {
    return frame == 0 ? 0 : frame_ends[frame - 1];
  }
  [[nodiscard]] std::size_t bytes() const { return frame_start(frames); }
};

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
  Compression compression = Compression::none;
  bool may_own_large_values : 1 = false;
  /// A record or delta has operands or an expiry.
  bool has_steps : 1 = false;

  [[nodiscard]] bool exists() const { return extent != Address::none; }
  [[nodiscard]] Run run(const Geometry& geometry) const {
    return {extent, is_packed() ? page_blocks + log_room(geometry) : geometry.extent_blocks()};
  }
  [[nodiscard]] std::size_t log_room(const Geometry& geometry) const {
    return is_packed() ? packed().log_room : geometry.log_room(page_blocks);
  }

  [[nodiscard]] bool is_packed() const { return compression != Compression::none; }
  /// It lies in the heads that a packed page has no frames for, since cached twigs hold many refs.
  [[nodiscard]] PackedLeaf packed() const {
    return load<PackedLeaf>(reinterpret_cast<const char*>(&block_heads[kMaxPackedFrames - 1]));
  }
  void set_packed(const PackedLeaf& packed) {
    static_assert(sizeof packed <= (kMaxPageBlocks - kMaxPackedFrames) * sizeof(std::uint32_t));
    store(reinterpret_cast<char*>(&block_heads[kMaxPackedFrames - 1]), packed);
    page_blocks = static_cast<std::uint8_t>(blocks_for(packed.bytes()));
  }
  /// The places where a frame may start: the page's blocks, or in a packed page just its frames.
  [[nodiscard]] std::size_t frame_places() const {
    return is_packed() ? packed().frames : page_blocks;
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
/// and its blocks of deltas from their end. Those of a packed log lie wherever its summary says.
struct TwigLogRef {
  /// Of the open summary block. Each vouches for the one before it, and for the blocks it lists.
  std::uint32_t open_checksum = 0;
  std::uint16_t open_bytes = 0;
  /// It takes only so many more, since a remove frees nothing until it has reached its leaf.
  std::uint16_t removes_left = 0;
  std::uint8_t room = 0;
  std::uint8_t summary_blocks = 0;
  std::uint8_t delta_blocks = 0;
  Compression compression = Compression::none;
  // Only a packed log counts these.
  /// It takes only so many more sorted runs, since a scan has to look into each, and blocks.
  std::uint8_t runs_left = 0;
  std::uint8_t blocks_left = 0;
  /// What its deltas would take in memory.
  std::uint16_t weight_kib = 0;
  /// Of the large values that it owns.
  std::uint16_t large_blocks = 0;

  /// The block whose end holds the open summary block's bytes, if they are not in their own. They
  /// share one with a short run, so that a thin flush writes one block and not two.
  std::array<std::uint8_t, 5> tail_bytes{};

  [[nodiscard]] Address tail() const {
    Address address = Address::none;
    std::memcpy(&address, tail_bytes.data(), tail_bytes.size());
    return address;
  }
  void set_tail(Address address) { std::memcpy(tail_bytes.data(), &address, tail_bytes.size()); }
  [[nodiscard]] bool is_packed() const { return compression != Compression::none; }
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
