#include "format/free_map.h"

#include "base/bytes.h"
#include "base/checksum.h"
#include "format/geometry.h"

namespace deltaleaf::internal {
namespace {

bool is_possible(const MapRef& ref, std::uint64_t blocks) {
  return number(ref.address) < kMaxBlocks && ref.used <= ref.end && ref.end <= blocks;
}

}  // namespace

void encode_map_root(const MapRoot& root, std::span<char> blocks) {
  char* to = store(blocks.data(), root.own_blocks);
  for (const MapRef& ref : root.index) to = store(to, ref);
  std::fill(to, blocks.data() + blocks.size(), 0);
}

std::optional<MapRoot> decode_map_root(std::string_view bytes) {
  ByteReader in(bytes);
  MapRoot root{in.fixed<std::uint64_t>()};
  while (!in.at_end()) {
    if (!is_possible(root.index.emplace_back(in.fixed<MapRef>()), kBlocksPerMapIndex)) in.fail();
  }
  if (!in.ok() || root.own_blocks >= kMaxBlocks) return std::nullopt;
  return root;
}

std::optional<MapRef> decode_page_ref(std::string_view index, std::uint64_t slot) {
  const auto ref = load<MapRef>(index.data() + slot * sizeof(MapRef));
  return is_possible(ref, kBlocksPerMapPage) ? std::optional(ref) : std::nullopt;
}

std::optional<std::vector<MapRef>> decode_version_1_map_index(std::string_view bytes) {
  std::vector<MapRef> pages;
  ByteReader in(bytes);
  while (!in.at_end()) {
    const auto address = in.fixed<Address>();
    pages.push_back({address, in.fixed<std::uint32_t>()});
    if (number(address) >= kMaxBlocks) in.fail();
  }
  if (!in.ok()) return std::nullopt;
  return pages;
}

MapRef summarize_map_page(std::string_view page, std::uint64_t extent_blocks) {
  MapRef ref{.checksum = checksum32(page)};
  for (std::uint64_t free = 0; free < kBlocksPerMapPage;) {
    const std::uint64_t used = find_bit(page, free, true);
    const std::uint64_t aligned = std::min(used, round_up(free, extent_blocks));
    ref.longest = std::max(ref.longest, static_cast<std::uint16_t>(used - free));
    ref.longest_aligned = std::max(ref.longest_aligned, static_cast<std::uint16_t>(used - aligned));
    free = find_bit(page, used, false);
    ref.used += static_cast<std::uint32_t>(free - used);
    if (free != used) ref.end = static_cast<std::uint32_t>(free);
  }
  return ref;
}

MapRef summarize_map_index(std::string_view index) {
  constexpr auto kWholePage = static_cast<std::uint16_t>(kBlocksPerMapPage);
  MapRef ref{.checksum = checksum32(index)};
  for (std::uint64_t slot = 0; slot < kPagesPerMapIndex; ++slot) {
    const auto page = load<MapRef>(index.data() + slot * sizeof(MapRef));
    ref.used += page.used;
    if (page.used != 0) ref.end = static_cast<std::uint32_t>(slot * kBlocksPerMapPage + page.end);
    ref.longest = std::max(ref.longest, page.exists() ? page.longest : kWholePage);
    ref.longest_aligned =
        std::max(ref.longest_aligned, page.exists() ? page.longest_aligned : kWholePage);
  }
  return ref;
}

std::uint64_t find_bit(std::string_view page, std::uint64_t from, bool value) {
  for (; from < kBlocksPerMapPage; from += 64 - from % 64) {
    const auto word = load<std::uint64_t>(page.data() + from / 64 * sizeof(std::uint64_t));
    if (const std::uint64_t bits = (value ? word : ~word) >> from % 64; bits != 0) {
      return from + static_cast<std::uint64_t>(std::countr_zero(bits));
    }
  }
  return kBlocksPerMapPage;
}

void assign_bits(std::span<char> page, std::uint64_t begin, std::uint64_t end, bool value) {
  while (begin < end) {
    const std::uint64_t bits = std::min(64 - begin % 64, end - begin);
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - bits) << begin % 64;
    char* const at = page.data() + begin / 64 * sizeof(std::uint64_t);
    const auto word = load<std::uint64_t>(at);
    store(at, value ? word | mask : word & ~mask);
    begin += bits;
  }
}

}  // namespace deltaleaf::internal
