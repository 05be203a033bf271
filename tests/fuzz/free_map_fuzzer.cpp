#include "format/free_map.h"
#include "fuzz/fuzzer.h"

namespace deltaleaf::internal {
namespace {

void require_possible(const MapRef& ref) {
  require(number(ref.address) < kMaxBlocks, "a block of the map has a possible address");
}

void decode_root(std::string_view input) {
  const std::optional<MapRoot> root = decode_map_root(input);
  if (!root) return;
  std::ranges::for_each(root->index, require_possible);
  std::string again(round_up(input.size(), kBlockSize), '\0');
  encode_map_root(*root, again);
  require(again.starts_with(input), "a root encodes to the bytes that it came from");
}

void summarize(std::string_view block) {
  for (std::uint64_t slot = 0; slot < kPagesPerMapIndex; ++slot) {
    if (const std::optional<MapRef> page = decode_page_ref(block, slot)) require_possible(*page);
  }
  const MapRef page = summarize_map_page(block, 16);
  require(page.used <= page.end && page.end <= kBlocksPerMapPage &&
              page.longest_aligned <= page.longest && page.used + page.longest <= kBlocksPerMapPage,
          "a page's summary adds up");
}

}  // namespace

void fuzz(std::string_view input) {
  decode_root(input);
  if (const auto pages = decode_version_1_map_index(input)) {
    std::ranges::for_each(*pages, require_possible);
  }
  std::string block(input);
  block.resize(kBlockSize);
  summarize(block);
}

}  // namespace deltaleaf::internal
