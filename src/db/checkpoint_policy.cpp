// When a checkpoint is due, and how much space the WAL and the reserve get.

#include <algorithm>
#include <bit>

#include "db/checkpointer.h"
#include "db/engine.h"

namespace deltaleaf::internal {
namespace {

constexpr std::uint64_t kMinAutoWal = 32 * kMiB;
constexpr std::uint64_t kMaxAutoWal = 4096 * kMiB;
constexpr std::uint64_t kMinGarbageBlocks = 4 * kMiB / kBlockSize;
constexpr std::uint64_t kMinLargeValueBlocks = 16 * kMiB / kBlockSize;
constexpr std::uint64_t kChangesPerLeaf = 32;

}  // namespace

// A delta waits for about two buffers' worth of writes, and takes more room in the WAL than in
// memory. A smaller WAL would force early flushes, which cost wear; a small store has few leaves to
// flush, so it gets by with little.
WalSizing Checkpointer::wal_sizing() const {
  std::uint64_t cap = engine_.options.wal_size;
  if (cap == 0) {
    const std::uint64_t wanted = std::max(8 * std::uint64_t{engine_.tree.queue().bytes()},
                                          engine_.space.tree_blocks() * kBlockSize / 4);
    // Powers of two let runs be reused as they are.
    cap = std::clamp(std::min(std::bit_ceil(wanted), std::bit_floor(8 * engine_.pool.capacity())),
                     kMinAutoWal, kMaxAutoWal);
  }
  WalSizing sizing =
      WalSizing::of(cap / kBlockSize, engine_.wal.blocks_written(), engine_.wal.demand());
  if (engine_.full.is_full()) {
    // Only removes come now, and the reserve is all that there is for them.
    sizing.room = std::max(sizing.demand, std::min(sizing.room, blocks_for(reserve_bytes()) / 4));
    sizing.keep_spent = false;
    sizing.cap = std::max(sizing.cap, engine_.wal.blocks_held() + sizing.room);
  }
  return sizing;
}

std::uint64_t Checkpointer::reserve_bytes() const {
  if (engine_.options.reserve_size != 0) return engine_.options.reserve_size;
  const Geometry& geometry = engine_.geometry;
  const std::uint64_t data =
      engine_.space.tree_blocks() / geometry.extent_blocks() * geometry.page_size;
  return std::min<std::uint64_t>(std::max<std::uint64_t>(data / 128, kMiB),
                                 engine_.pool.capacity());
}

std::uint64_t Checkpointer::large_value_limit() const {
  return std::max(kMinLargeValueBlocks, engine_.space.tree_blocks() / 4);
}

std::uint64_t Checkpointer::garbage_limit() const {
  const std::uint64_t tree = engine_.space.tree_blocks();
  const std::uint64_t usual = std::max(kMinGarbageBlocks, tree / 16);
  if (engine_.options.wal || engine_.timeline.frozen()) return usual;
  // Without a WAL a checkpoint flushes every buffer half full, at an I/O or two for each leaf. So
  // let the buffers fill in between, and spread those I/Os over many changes.
  const std::uint64_t leaves = tree / engine_.geometry.extent_blocks();
  const bool earned =
      engine_.committer.user_bytes() - user_bytes_at_last_ >= 2 * engine_.pool.capacity() &&
      engine_.committer.changes() - changes_at_last_ >= kChangesPerLeaf * leaves;
  return std::max({usual, earned ? 0 : tree / 4, blocks_for(2 * engine_.tree.queue().bytes())});
}

std::optional<Checkpointer::Depth> Checkpointer::due() const {
  if (large_blocks_ > large_value_limit()) return Depth::full;
  if (engine_.tree.node_bytes() > node_bytes_at_last_ + engine_.pool.capacity() / 4) {
    return engine_.options.wal && node_bytes_at_last_ < engine_.pool.capacity() / 8 ? Depth::light
                                                                                    : Depth::full;
  }
  if (engine_.space.garbage_blocks() > garbage_limit()) return Depth::light;
  if (engine_.timeline.frozen()) {
    // No superblock is written now, so it is cheap to drop the segments that a load has passed.
    const std::size_t allowed =
        node_bytes_at_last_ + engine_.tree.unwritten_twig_bytes() + engine_.pool.capacity() / 64;
    return engine_.tree.node_bytes() > allowed ? std::optional(Depth::light) : std::nullopt;
  }
  if (!engine_.options.wal) return std::nullopt;
  const std::uint64_t room = wal_sizing().room;
  // The second test keeps a WAL that could not grow from asking again at once.
  if (2 * engine_.wal.room() < room &&
      4 * (engine_.wal.blocks_written() - wal_blocks_at_last_) >= room) {
    return Depth::light;
  }
  return std::nullopt;
}

bool Checkpointer::overdue() const {
  return large_blocks_ > 2 * large_value_limit() ||
         engine_.tree.node_bytes() > node_bytes_at_last_ + engine_.pool.capacity() * 3 / 8;
}

}  // namespace deltaleaf::internal
