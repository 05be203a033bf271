#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/types.h"

// The free map is a bitmap of the blocks that the tree and the map itself use, in pages of one
// block. Index blocks list the pages, and the root lists the index blocks.

namespace deltaleaf::internal {

inline constexpr std::uint64_t kBlocksPerMapPage = kBlockSize * 8;

/// A page or an index block, with what a search for room needs to know of the blocks below it.
/// Without an address, they are all free.
struct MapRef {
  Address address = Address::none;
  std::uint32_t checksum = 0;
  std::uint32_t used = 0;
  /// One past the last block in use, counted from its first block.
  std::uint32_t end = 0;
  /// The longest free run within one page, and the longest that starts where an extent may.
  std::uint16_t longest = 0;
  std::uint16_t longest_aligned = 0;

  [[nodiscard]] bool exists() const { return address != Address::none; }
};
static_assert(sizeof(MapRef) == 24);

inline constexpr std::uint64_t kPagesPerMapIndex = kBlockSize / sizeof(MapRef);
inline constexpr std::uint64_t kBlocksPerMapIndex = kPagesPerMapIndex * kBlocksPerMapPage;

struct MapRoot {
  /// Those of the root, the index blocks and the pages.
  std::uint64_t own_blocks = 0;
  std::vector<MapRef> index;

  [[nodiscard]] static std::size_t size_for(std::size_t index_blocks) {
    return sizeof own_blocks + index_blocks * sizeof(MapRef);
  }
};

/// Fills `blocks`, zeros included.
void encode_map_root(const MapRoot& root, std::span<char> blocks);
std::optional<MapRoot> decode_map_root(std::string_view bytes);
/// Nothing if that entry of the index block is malformed.
std::optional<MapRef> decode_page_ref(std::string_view index, std::uint64_t slot);
/// Version 1 has one list of pages, with only their addresses and checksums.
std::optional<std::vector<MapRef>> decode_version_1_map_index(std::string_view bytes);

/// These give a reference that lacks only its address.
MapRef summarize_map_page(std::string_view page, std::uint64_t extent_blocks);
MapRef summarize_map_index(std::string_view index);

/// The first bit of a page from `from` on that has this value, or else the page's size.
std::uint64_t find_bit(std::string_view page, std::uint64_t from, bool value);
void assign_bits(std::span<char> page, std::uint64_t begin, std::uint64_t end, bool value);

}  // namespace deltaleaf::internal
