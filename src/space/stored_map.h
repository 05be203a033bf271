#pragma once

#include <vector>

#include "format/free_map_index.h"
#include "format/superblock.h"
#include "space/bitmap.h"
#include "space/disk.h"

namespace deltaleaf::internal {

/// Where a free map lies on the device.
struct MapLayout {
  BlobRef index;
  std::vector<MapPageRef> pages;

  /// The map's own blocks.
  [[nodiscard]] std::vector<Run> runs() const;
};

/// Reads the free map that `superblock` names into `tree_blocks`.
Result<MapLayout> read_free_map(Disk& disk, Pool& pool, const Superblock& superblock,
                                Bitmap& tree_blocks);

/// Writes the `changed` pages and the index to the addresses in `layout`, and fills in their
/// checksums.
Status write_free_map(Disk& disk, Pool& pool, const Bitmap& tree_blocks,
                      std::span<const std::size_t> changed, MapLayout& layout);

}  // namespace deltaleaf::internal
