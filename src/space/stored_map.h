#pragma once

#include <optional>
#include <vector>

#include "format/free_map.h"
#include "format/superblock.h"
#include "space/block_set.h"
#include "space/disk.h"

namespace deltaleaf::internal {

/// One version of the free map on the device. It reads pages as they are needed, and keeps a few.
/// One thread uses it at a time.
///
/// A map of format version 1, or one that was rebuilt, is *unwritten*: it lies whole in memory
/// until the next checkpoint writes it.
class StoredMap {
 public:
  StoredMap(Disk& disk, Pool& pool, std::uint64_t extent_blocks)
      : disk_(disk), pool_(pool), extent_blocks_(extent_blocks), cache_(pool) {}

  /// Returns the blocks of a version 1 map, which it does not count as used.
  Result<BlockSet> open(const Superblock& superblock);
  /// For a map of the present version whose root's checksum is not known.
  Status open_unchecked(const BlobRef& place);
  void adopt(const BlobRef& place, MapRoot root) noexcept;
  void adopt_unwritten(BlockSet tree);
  /// Frees its memory.
  void close();

  /// The first place from `from` on where `blocks` are free. With `aligned`, one where an extent
  /// may start. Unless `thorough`, it may pass over a place that lies in two pages.
  Result<std::uint64_t> first_free(std::uint64_t from, std::uint64_t blocks, bool aligned,
                                   bool thorough);
  /// These two read the whole map, or the whole index.
  Result<BlockSet> tree_blocks();
  Result<BlockSet> own_blocks();

  // For the writer of the next version. What has no block comes as zeros.

  Result<MapRef> page_ref(std::uint64_t page);
  Status copy_page(std::uint64_t page, std::span<char> to);
  Status copy_index(std::uint64_t index, std::span<char> to);
  /// Spares it the reading of a block that has just been written.
  void remember(const MapRef& ref, std::string_view block);

  [[nodiscard]] const BlobRef& place() const { return place_; }
  [[nodiscard]] const MapRoot& root() const { return root_; }
  [[nodiscard]] bool is_unwritten() const { return unwritten_.has_value(); }
  /// The tree's blocks in a map that is written.
  [[nodiscard]] std::uint64_t tree_count() const;
  /// One past the last block in use.
  [[nodiscard]] std::uint64_t end() const;

 private:
  struct Cached {
    std::uint32_t checksum = 0;
    std::uint64_t last_use = 0;
    Buffer bytes;
  };

  Status adopt_root(std::string_view bytes);
  Result<BlockSet> open_version_1(std::string_view index);
  /// The bytes last until the next call.
  Result<std::string_view> block_of(const MapRef& ref, std::string_view what);
  Status copy_block(const MapRef& ref, std::string_view what, std::span<char> to);
  Status add_page(const MapRef& ref, std::uint64_t page, BlockSet& to);
  Result<std::uint64_t> skip_crowded_pages(std::uint64_t from, std::uint64_t blocks, bool aligned);
  /// The first block of [from, limit) that is in use, or that is not. Otherwise `limit`.
  Result<std::uint64_t> find(std::uint64_t from, std::uint64_t limit, bool used);

  Disk& disk_;
  Pool& pool_;
  const std::uint64_t extent_blocks_;
  BlobRef place_;
  MapRoot root_;
  std::optional<BlockSet> unwritten_;
  PoolMap<Address, Cached> cache_;
  std::uint64_t uses_ = 0;
};

}  // namespace deltaleaf::internal
