#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "format/geometry.h"

// The free map is a bitmap of the blocks that the tree uses, in pages of one block. Its index lists
// those pages in order.

namespace deltaleaf::internal {

/// A page without an address is all zeros.
struct MapPageRef {
  Address address = Address::none;
  std::uint32_t checksum = 0;
};

inline constexpr std::size_t kMapPageRefSize = 12;

inline void encode_free_map_index(std::span<const MapPageRef> pages, std::span<char> blocks) {
  char* to = blocks.data();
  for (const MapPageRef& page : pages) to = store(store(to, page.address), page.checksum);
  std::fill(to, blocks.data() + blocks.size(), 0);
}

inline std::optional<std::vector<MapPageRef>> decode_free_map_index(std::string_view bytes) {
  std::vector<MapPageRef> pages;
  ByteReader in(bytes);
  while (!in.at_end()) {
    const auto address = in.fixed<Address>();
    pages.push_back({address, in.fixed<std::uint32_t>()});
    if (number(address) >= kMaxBlocks) in.fail();
  }
  if (!in.ok()) return std::nullopt;
  return pages;
}

}  // namespace deltaleaf::internal
