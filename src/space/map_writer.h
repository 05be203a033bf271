#pragma once

#include <functional>
#include <vector>

#include "space/stored_map.h"

namespace deltaleaf::internal {

/// How the tree's blocks differ from those of the stored map.
struct MapChanges {
  explicit MapChanges(Pool& pool) : added(pool), removed(pool) {}

  BlockSet added;
  BlockSet removed;
};

/// Writes the next version of the free map: the pages that change, their index blocks, and the
/// root.
class MapWriter {
 public:
  /// Runs its argument on the last version, while nobody else uses that.
  using WithMap = std::function<Status(const std::function<Status(StoredMap&)>&)>;
  using Allocate = std::function<Result<Address>(std::uint64_t blocks)>;

  MapWriter(Disk& disk, Pool& pool, std::uint64_t extent_blocks, const MapChanges& changes,
            WithMap with_map, Allocate allocate)
      : disk_(disk),
        pool_(pool),
        extent_blocks_(extent_blocks),
        changes_(changes),
        with_map_(std::move(with_map)),
        allocate_(std::move(allocate)),
        own_(pool),
        waiting_(pool),
        pages_(pool),
        index_blocks_(pool) {}

  /// With `all`, it moves the pages that have not changed too.
  Status write(bool all);

  [[nodiscard]] const BlobRef& place() const { return place_; }
  MapRoot& root() { return root_; }
  /// The blocks that it has allocated, also after a failure, and those that they replace.
  [[nodiscard]] const MapChanges& own() const { return own_; }

 private:
  void touch(Run blocks);
  Result<Address> replace(Run old, std::uint64_t blocks);
  Status place_pages();
  Status place_page(std::uint64_t page);
  Status write_index(std::uint64_t index, Address address, std::span<char> memory);
  Status fill_page(std::uint64_t page, std::span<char> block);
  Status queue(const MapRef& ref, std::span<const char> block);
  Status write_queued();

  Disk& disk_;
  Pool& pool_;
  const std::uint64_t extent_blocks_;
  const MapChanges& changes_;
  const WithMap with_map_;
  const Allocate allocate_;

  BlobRef place_;
  MapRoot root_;
  MapChanges own_;
  // The numbers of the pages that change, and have no new block yet.
  BlockSet waiting_;
  // The new blocks, by number. A page past the device's end gets none.
  PoolMap<std::uint64_t, Address> pages_;
  PoolMap<std::uint64_t, Address> index_blocks_;
  std::vector<WriteRequest> queued_;
};

}  // namespace deltaleaf::internal
