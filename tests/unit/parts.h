#pragma once

#include <deltaleaf/emulator.h>

#include <memory>

#include "memory/node_cache.h"
#include "space/space.h"
#include "tree/node/nodes.h"

namespace deltaleaf::internal {

/// The layers below the tree, on a blank drive. With `fixed_blocks` it cannot grow.
struct LowerLayers {
  static constexpr Geometry kGeometry{8192, 2};

  explicit LowerLayers(std::uint64_t fixed_blocks = 0, Geometry shape = kGeometry)
      : geometry(shape), drive(EmulatedDrive::create({.fixed_blocks = fixed_blocks}).value()) {}

  Geometry geometry;
  std::shared_ptr<EmulatedDrive> drive;
  StoreState state{false};
  Pool pool{4 * kMiB};
  Disk disk{drive, state};
  Retired retired;
  CacheTable table{pool, retired};
  Reclaimer reclaimer{retired};
  NodeCache cache{table, pool};
  Space space{disk, pool, state, Superblock{.geometry = geometry},
              [this](const TreeRoot&) -> Result<BlockSet> { return BlockSet(pool); }};
  Storage storage{geometry, state, pool, disk, space, reclaimer, cache};
};

}  // namespace deltaleaf::internal
