#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "format/child_ref.h"

namespace deltaleaf::internal {

/// What a flush has for one leaf.
struct LeafChange {
  /// Encoded, in one log block.
  std::size_t bytes = 0;
  /// If it starts in a fresh log block.
  std::size_t blocks = 0;
  std::size_t weight = 0;
  std::size_t removes = 0;
  /// It has gathered in the twig's log.
  bool is_drain = false;
};

enum class LeafAction : std::uint8_t {
  /// Read the open log block, add to it, and write it back.
  append,
  /// Write the next log blocks, and read nothing.
  next_block,
  rebase,
};

/// The cheapest way to store a change, in physical bytes over the leaf's life.
LeafAction choose_action(const LeafRef& leaf, const LeafChange& change, const Geometry& geometry);

// In a packed store a block costs as much however empty it is, and so does room that is not used.

/// Whether it is worth compressing the change for the leaf's log.
bool packed_log_may_take(const LeafRef& leaf, const LeafChange& change);
/// What to do then, with those pieces.
LeafAction choose_packed_action(const LeafRef& leaf, std::span<const std::string> pieces);
/// The log blocks for a new page, if leaves of one weight were rebased for deltas of the other.
std::size_t packed_log_room(std::size_t page_blocks, std::size_t leaf_weight,
                            std::size_t delta_weight, const Geometry& geometry);

}  // namespace deltaleaf::internal
