#include "space/stored_map.h"

#include "base/checksum.h"
#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kPagesPerBatch = 8;

}  // namespace

std::vector<Run> MapLayout::runs() const {
  std::vector<Run> all{index.run()};
  for (const MapPageRef& page : pages) {
    if (page.address != Address::none) all.push_back({page.address, 1});
  }
  return all;
}

Result<MapLayout> read_free_map(Disk& disk, Pool& pool, const Superblock& superblock,
                                Bitmap& tree_blocks) {
  MapLayout layout{.index = superblock.free_map};
  const BlobRef& index = layout.index;
  if (index.bytes == 0) return layout;
  if (index.bytes > divide_up(superblock.device_blocks, Bitmap::kBitsPerPage) * kMapPageRefSize) {
    return damage("free map index", index.address, "is longer than the store needs");
  }
  const Buffer buffer = Buffer::of_blocks(pool, index.run().blocks);
  DELTALEAF_TRY(disk.read(index.address, buffer.span()));
  const std::string_view bytes(buffer.data(), index.bytes);
  auto pages = checksum32(bytes) == index.checksum ? decode_free_map_index(bytes) : std::nullopt;
  if (!pages) return damage("free map index", index.address, "fails its checksum");
  layout.pages = std::move(*pages);

  const std::span<char> block = buffer.span().first(kBlockSize);
  for (std::size_t i = 0; i < layout.pages.size(); ++i) {
    const MapPageRef& page = layout.pages[i];
    if (page.address == Address::none) continue;
    DELTALEAF_TRY(disk.read(page.address, block));
    if (checksum32(view_of(block)) != page.checksum) {
      return damage("free map page", page.address, "fails its checksum");
    }
    tree_blocks.load_page(i, view_of(block));
  }
  return layout;
}

Status write_free_map(Disk& disk, Pool& pool, const Bitmap& tree_blocks,
                      std::span<const std::size_t> changed, MapLayout& layout) {
  const Buffer pages = Buffer::of_blocks(pool, std::min(kPagesPerBatch, changed.size()));
  std::vector<WriteRequest> requests;
  for (const std::size_t& index : changed) {
    const std::span<char> block = pages.span().subspan(requests.size() * kBlockSize, kBlockSize);
    copy_bytes(block.data(), tree_blocks.page_bytes(index));
    layout.pages[index].checksum = checksum32(view_of(block));
    requests.push_back(write_of(layout.pages[index].address, block));
    if (requests.size() == kPagesPerBatch || &index == &changed.back()) {
      DELTALEAF_TRY(disk.write(requests));
      disk.count(Content::metadata, requests.size() * kBlockSize);
      requests.clear();
    }
  }
  if (layout.index.bytes == 0) return {};
  const Buffer index = Buffer::of_blocks(pool, layout.index.run().blocks);
  encode_free_map_index(layout.pages, index.span());
  layout.index.checksum = checksum32({index.data(), layout.index.bytes});
  return disk.write(layout.index.address, index.span(), Content::metadata);
}

}  // namespace deltaleaf::internal
