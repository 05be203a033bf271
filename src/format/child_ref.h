#pragma once

#include <cstdint>

#include "base/types.h"
#include "format/geometry.h"

namespace deltaleaf::internal {

/// What a twig, the lowest inner node, knows of a leaf. It is enough to append to the leaf's log,
/// and to decide on a rebase, without reading the page.
struct LeafRef {
  Address extent = Address::none;
  std::uint32_t page_checksum = 0;
  /// Of the open log block, the last one in use. Each block vouches for the one before it.
  std::uint32_t open_checksum = 0;
  std::uint16_t page_bytes = 0;
  std::uint16_t open_bytes = 0;
  /// Of the page's records and all the log's deltas.
  std::uint16_t weight = 0;
  std::uint16_t page_records = 0;
  std::uint16_t log_removes = 0;
  /// In use.
  std::uint8_t log_blocks = 0;
  bool may_own_large_values = false;

  [[nodiscard]] bool exists() const { return extent != Address::none; }
  [[nodiscard]] Run run(const Geometry& geometry) const {
    return {extent, geometry.extent_blocks()};
  }
  [[nodiscard]] Address log_block(const Geometry& geometry, std::size_t index) const {
    return extent + (geometry.page_blocks() + index);
  }
  /// What one read must cover to load the leaf.
  [[nodiscard]] std::size_t blocks_in_use(const Geometry& geometry) const {
    return log_blocks == 0 ? blocks_for(page_bytes) : geometry.page_blocks() + log_blocks;
  }
};

/// What a branch, or the superblock, knows of an inner node. A twig without leaves has no block.
struct NodeRef {
  Address address = Address::none;
  /// For a twig: its leaves hold every commit up to this one, and none after it.
  Sequence flushed = Sequence::none;
  std::uint32_t checksum = 0;
  std::uint32_t bytes = 0;

  [[nodiscard]] bool exists() const { return address != Address::none; }
};

}  // namespace deltaleaf::internal
