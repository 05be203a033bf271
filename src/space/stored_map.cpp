#include "space/stored_map.h"

#include "base/bytes.h"
#include "base/checksum.h"
#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

constexpr std::string_view kMapRoot = "free map root";
constexpr std::string_view kMapIndex = "free map index";
constexpr std::string_view kMapPage = "free map page";

}  // namespace

Result<BlockSet> StoredMap::open(const Superblock& superblock) {
  const BlobRef& place = superblock.free_map;
  if (place.bytes == 0) return BlockSet(pool_);
  if (place.bytes > MapRoot::size_for(superblock.version == 1
                                          ? divide_up(superblock.device_blocks, kBlocksPerMapPage)
                                          : divide_up(kMaxBlocks, kBlocksPerMapIndex) + 1)) {
    return damage(kMapRoot, place.address, "is longer than the store needs");
  }
  const Buffer buffer = Buffer::of_blocks(pool_, place.run().blocks);
  DELTALEAF_TRY(disk_.read(place.address, buffer.span()));
  const std::string_view bytes(buffer.data(), place.bytes);
  if (checksum32(bytes) != place.checksum) {
    return damage(kMapRoot, place.address, "fails its checksum");
  }
  place_ = place;
  if (superblock.version == 1) return open_version_1(bytes);
  DELTALEAF_TRY(adopt_root(bytes));
  return BlockSet(pool_);
}

Status StoredMap::open_unchecked(const BlobRef& place) {
  const Buffer buffer = Buffer::of_blocks(pool_, place.run().blocks);
  DELTALEAF_TRY(disk_.read(place.address, buffer.span()));
  place_ = place;
  return adopt_root({buffer.data(), place.bytes});
}

Status StoredMap::adopt_root(std::string_view bytes) {
  std::optional<MapRoot> root = decode_map_root(bytes);
  if (!root) return damage(kMapRoot, place_.address, "is malformed");
  root_ = std::move(*root);
  return {};
}

Result<BlockSet> StoredMap::open_version_1(std::string_view index) {
  const std::optional<std::vector<MapRef>> pages = decode_version_1_map_index(index);
  if (!pages) return damage(kMapRoot, place_.address, "is malformed");
  BlockSet own(pool_);
  BlockSet tree(pool_);
  own.add(place_.run());
  for (std::size_t page = 0; page < pages->size(); ++page) {
    const MapRef& ref = (*pages)[page];
    DELTALEAF_TRY(add_page(ref, page, tree));
    if (ref.exists()) own.add({ref.address, 1});
  }
  adopt_unwritten(std::move(tree));
  return own;
}

void StoredMap::adopt(const BlobRef& place, MapRoot root) noexcept {
  place_ = place;
  root_ = std::move(root);
  unwritten_.reset();
}

void StoredMap::adopt_unwritten(BlockSet tree) {
  close();
  unwritten_.emplace(std::move(tree));
}

void StoredMap::close() {
  adopt({}, {});
  cache_.clear();
}

std::uint64_t StoredMap::tree_count() const {
  std::uint64_t used = 0;
  for (const MapRef& ref : root_.index) used += ref.used;
  return used - std::min(used, root_.own_blocks);
}

std::uint64_t StoredMap::end() const {
  if (unwritten_) return unwritten_->end();
  for (std::size_t i = root_.index.size(); i-- > 0;) {
    if (root_.index[i].used != 0) return i * kBlocksPerMapIndex + root_.index[i].end;
  }
  return 0;
}

void StoredMap::remember(const MapRef& ref, std::string_view block) {
  cache_.erase(ref.address);
  while (cache_.size() >= pool_.plan().map_blocks()) {
    cache_.erase(std::ranges::min_element(cache_, {},
                                          [](const auto& entry) { return entry.second.last_use; }));
  }
  Cached cached{ref.checksum, ++uses_, Buffer(pool_, kBlockSize)};
  copy_bytes(cached.bytes.data(), block);
  cache_.emplace(ref.address, std::move(cached));
}

Result<std::string_view> StoredMap::block_of(const MapRef& ref, std::string_view what) {
  auto cached = cache_.find(ref.address);
  if (cached == cache_.end() || cached->second.checksum != ref.checksum) {
    const Buffer block = Buffer::of_blocks(pool_, 1);
    DELTALEAF_TRY(disk_.read(ref.address, block.span()));
    if (checksum32(view_of(block.span())) != ref.checksum) {
      return damage(what, ref.address, "fails its checksum");
    }
    remember(ref, view_of(block.span()));
    cached = cache_.find(ref.address);
  }
  cached->second.last_use = ++uses_;
  return view_of(cached->second.bytes.span());
}

Result<MapRef> StoredMap::page_ref(std::uint64_t page) {
  const std::uint64_t index = page / kPagesPerMapIndex;
  if (index >= root_.index.size() || !root_.index[index].exists()) return MapRef{};
  const Result<std::string_view> block = block_of(root_.index[index], kMapIndex);
  DELTALEAF_TRY(block);
  const std::optional<MapRef> ref = decode_page_ref(*block, page % kPagesPerMapIndex);
  if (!ref) return damage(kMapIndex, root_.index[index].address, "is malformed");
  return *ref;
}

// The block is about to be replaced, so the cache lets go of it.
Status StoredMap::copy_block(const MapRef& ref, std::string_view what, std::span<char> to) {
  std::ranges::fill(to, 0);
  if (!ref.exists()) return {};
  const Result<std::string_view> block = block_of(ref, what);
  DELTALEAF_TRY(block);
  copy_bytes(to.data(), *block);
  cache_.erase(ref.address);
  return {};
}

Status StoredMap::copy_index(std::uint64_t index, std::span<char> to) {
  return copy_block(index < root_.index.size() ? root_.index[index] : MapRef{}, kMapIndex, to);
}

Status StoredMap::copy_page(std::uint64_t page, std::span<char> to) {
  const Result<MapRef> ref = page_ref(page);
  DELTALEAF_TRY(ref);
  DELTALEAF_TRY(copy_block(*ref, kMapPage, to));
  if (!unwritten_) return {};
  const std::uint64_t base = page * kBlocksPerMapPage;
  unwritten_->for_each_piece({Address{base}, kBlocksPerMapPage}, [&](Run run, bool used) {
    if (used) assign_bits(to, number(run.start) - base, number(run.end()) - base, true);
  });
  return {};
}

Status StoredMap::add_page(const MapRef& ref, std::uint64_t page, BlockSet& to) {
  if (!ref.exists()) return {};
  const Result<std::string_view> bits = block_of(ref, kMapPage);
  DELTALEAF_TRY(bits);
  for (std::uint64_t begin = find_bit(*bits, 0, true); begin < kBlocksPerMapPage;) {
    const std::uint64_t end = find_bit(*bits, begin, false);
    to.add({Address{page * kBlocksPerMapPage + begin}, end - begin});
    begin = find_bit(*bits, end, true);
  }
  return {};
}

Result<BlockSet> StoredMap::own_blocks() {
  BlockSet own(pool_);
  own.add(place_.run());
  for (std::uint64_t index = 0; index < root_.index.size(); ++index) {
    if (!root_.index[index].exists()) continue;
    own.add({root_.index[index].address, 1});
    for (std::uint64_t slot = 0; slot < kPagesPerMapIndex; ++slot) {
      const Result<MapRef> ref = page_ref(index * kPagesPerMapIndex + slot);
      DELTALEAF_TRY(ref);
      if (ref->exists()) own.add({ref->address, 1});
    }
  }
  return own;
}

Result<BlockSet> StoredMap::tree_blocks() {
  if (unwritten_) return *unwritten_;
  const Result<BlockSet> own = own_blocks();
  DELTALEAF_TRY(own);
  BlockSet blocks(pool_);
  for (std::uint64_t page = 0; page < root_.index.size() * kPagesPerMapIndex; ++page) {
    const Result<MapRef> ref = page_ref(page);
    DELTALEAF_TRY(ref);
    DELTALEAF_TRY(add_page(*ref, page, blocks));
  }
  const std::uint64_t with_own = blocks.count();
  blocks.remove(*own);
  if (blocks.count() + own->count() != with_own) {
    return damage(kMapRoot, place_.address, "has some of its own blocks as free");
  }
  return blocks;
}

Result<std::uint64_t> StoredMap::find(std::uint64_t from, std::uint64_t limit, bool used) {
  if (unwritten_) {
    const Run next = unwritten_->next_run(Address{from});
    if (used) return next.empty() ? limit : std::min(limit, number(next.start));
    return !next.empty() && number(next.start) == from ? std::min(limit, number(next.end())) : from;
  }
  while (from < limit) {
    const std::uint64_t base = from - from % kBlocksPerMapPage;
    const Result<MapRef> ref = page_ref(from / kBlocksPerMapPage);
    DELTALEAF_TRY(ref);
    if (!ref->exists() || from - base >= ref->end) {
      if (!used) return from;
    } else if (ref->used == kBlocksPerMapPage) {
      if (used) return from;
    } else {
      const Result<std::string_view> bits = block_of(*ref, kMapPage);
      DELTALEAF_TRY(bits);
      const std::uint64_t found = find_bit(*bits, from - base, used);
      if (found < kBlocksPerMapPage) return std::min(limit, base + found);
    }
    from = base + kBlocksPerMapPage;
  }
  return limit;
}

// The free blocks at the very end go on past their page, so those are never skipped.
Result<std::uint64_t> StoredMap::skip_crowded_pages(std::uint64_t from, std::uint64_t blocks,
                                                    bool aligned) {
  const std::uint64_t wanted = std::min(blocks, kBlocksPerMapPage / 2);
  const auto is_crowded = [&](const MapRef& ref) {
    return ref.exists() && (aligned ? ref.longest_aligned : ref.longest) < wanted;
  };
  const std::uint64_t last = unwritten_ ? 0 : end();
  while (from < last) {
    std::uint64_t step = kBlocksPerMapIndex;
    if (!is_crowded(root_.index[from / kBlocksPerMapIndex])) {
      const Result<MapRef> page = page_ref(from / kBlocksPerMapPage);
      DELTALEAF_TRY(page);
      if (!is_crowded(*page)) break;
      step = kBlocksPerMapPage;
    }
    from = std::min(last, from - from % step + step);
  }
  return from;
}

Result<std::uint64_t> StoredMap::first_free(std::uint64_t from, std::uint64_t blocks, bool aligned,
                                            bool thorough) {
  while (true) {
    const Result<std::uint64_t> roomy = thorough ? from : skip_crowded_pages(from, blocks, aligned);
    DELTALEAF_TRY(roomy);
    // One page at a time, so that the next crowded one is skipped unread.
    const std::uint64_t limit = round_up(*roomy + 1, kBlocksPerMapPage);
    const Result<std::uint64_t> free = find(*roomy, limit, false);
    DELTALEAF_TRY(free);
    from = round_up(*free, aligned ? extent_blocks_ : 1);
    if (from >= limit) continue;
    const Result<std::uint64_t> used = find(from, from + blocks, true);
    DELTALEAF_TRY(used);
    if (*used == from + blocks) return from;
    from = *used;
  }
}

}  // namespace deltaleaf::internal
