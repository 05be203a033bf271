#pragma once

#include <cstdint>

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

}  // namespace deltaleaf::internal
