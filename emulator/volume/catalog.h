#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "volume/file_tree.h"
#include "volume/wire.h"

namespace deltaleaf::emu {

// The catalog is all of a volume but its blocks' bytes: the packing, the nodes, then the entries.

WireWriter encode_catalog(const Packing& packing, const FileTree& tree);

/// Fills a new tree, and returns the slots that its files use. Throws DamagedImage.
std::vector<Slot> decode_catalog(std::span<const std::byte> catalog, Packing& packing,
                                 FileTree& tree);

}  // namespace deltaleaf::emu
