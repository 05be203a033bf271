#include "checkpoint/checkpoint_policy.h"

#include <algorithm>
#include <bit>

#include "format/free_map.h"

namespace deltaleaf::internal {
namespace {

constexpr std::uint64_t kMinWalBlocks = 256 * kKiB / kBlockSize;
constexpr std::uint64_t kMinAutoWal = 32 * kMiB;
constexpr std::uint64_t kMinPackedWal = 4 * kMiB;
constexpr std::uint64_t kMaxAutoWal = 1024 * 1024 * kMiB;
constexpr std::uint64_t kMinGarbageBlocks = 4 * kMiB / kBlockSize;
constexpr std::uint64_t kMinPackedGarbageBlocks = kMiB / kBlockSize;
constexpr std::uint64_t kMinLargeValueBlocks = 16 * kMiB / kBlockSize;
constexpr std::uint64_t kMaxWorkingBlocks = 64 * kMiB / kBlockSize;
constexpr std::uint64_t kChangesPerLeaf = 32;

std::uint64_t large_value_limit(const StoreGauges& store) {
  return std::max(kMinLargeValueBlocks, store.tree / 4);
}

}  // namespace

// A delta waits for about two buffers' worth of writes, and takes more room in the WAL than in
// memory. A smaller WAL would force early flushes, which cost wear; a small store has few leaves to
// flush, so it gets by with little.
WalSizing CheckpointPolicy::wal_sizing(const StoreGauges& store) const {
  std::uint64_t cap = wal_size_;
  if (cap == 0 && geometry_.is_packed()) {
    // The file has to stay near the size of its data. Half of that still brings each leaf enough to
    // be worth a rebase.
    const std::uint64_t wanted = std::min(std::bit_ceil(8 * std::uint64_t{store.pending}),
                                          std::bit_floor(store.tree * kBlockSize / 2));
    cap = std::clamp(std::max(wanted, std::min(std::bit_floor(store.tree * kBlockSize / 4),
                                               std::bit_floor(4 * plan_.budget))),
                     kMinPackedWal, kMaxAutoWal);
  } else if (cap == 0) {
    const std::uint64_t wanted =
        std::max(8 * std::uint64_t{store.pending}, store.tree * kBlockSize / 4);
    // Powers of two let runs be reused as they are.
    cap = std::clamp(std::min(std::bit_ceil(wanted), std::bit_floor(8 * plan_.budget)), kMinAutoWal,
                     kMaxAutoWal);
  }
  cap /= kBlockSize;
  // The last of a device's space is for the tree.
  if (store.cannot_grow) {
    cap = std::min(cap, std::max(kMinWalBlocks, std::bit_floor((store.free + store.wal_held) / 3)));
  }
  WalSizing sizing = WalSizing::of(cap, store.wal_written, store.wal_demand);
  // With a ring each commit is written twice, which costs more than flushing a few leaves early.
  const bool ring_pays =
      store.small_syncs >= cap / 8 && store.tree / geometry_.usual_extent_blocks() >= cap / 32;
  sizing.with_ring =
      store.wal_has_ring || ((ring_pays || (wants_ring_ && store.wal_written != 0)) && !store.full);
  if (geometry_.is_packed()) sizing.reuse_below = Address{2 * (store.tree + cap)};
  if (store.full) {
    // Only removes come now.
    sizing.room =
        std::max(sizing.demand, std::min(sizing.room, blocks_for(removes_when_full(store))));
    sizing.keep_spent = false;
    sizing.give_back_all_spent = true;
    sizing.cap = std::max(sizing.cap, store.wal_held + sizing.room);
  }
  return sizing;
}

// On a drive whose flash has run out, it must take the WAL's groups that are still in memory, and
// then the deltas of a part of the WAL at a time.
std::uint64_t CheckpointPolicy::reserve_bytes(const StoreGauges& store) const {
  if (reserve_size_ != 0) return reserve_size_;
  const std::uint64_t data = store.tree / geometry_.usual_extent_blocks() * geometry_.page_size;
  const std::uint64_t wal = store.wal_held * kBlockSize;
  const std::uint64_t wanted = std::max({data / 128, wal / 32, std::uint64_t{kMiB}}) +
                               3 * std::min<std::uint64_t>(2 * store.largest_wal_group * kBlockSize,
                                                           plan_.largest_wal_group);
  return std::min<std::uint64_t>(wanted, plan_.budget);
}

// A range has two edges, and a tree two records in the catalog. Each may split a leaf. The rest is
// for the inner nodes, for copies of the edges' twig logs, and for the free map.
std::uint64_t CheckpointPolicy::ballast_bytes(const StoreGauges& store) const {
  return std::min(reserve_bytes(store) / 2,
                  (32 + 8 * geometry_.usual_extent_blocks()) * kBlockSize + 2 * plan_.twig_log) +
         4 * (store.tree / kBlocksPerMapPage) * kBlockSize;
}

// New pages are about two thirds full, and each comes with its log blocks. Leaves that were loaded
// together also split together, so near a device's end it counts on several times as many.
std::uint64_t CheckpointPolicy::headroom(const StoreGauges& store, std::size_t pending) const {
  // Packed pages are full, and the next are likely to compress as the last did. That leaves the
  // half that is added below for those that do not.
  if (geometry_.is_packed() && !store.cannot_grow) {
    constexpr std::uint64_t kSteps = 16;
    const std::uint64_t stored = divide_up(kSteps * store.tree * kBlockSize, store.page_bytes + 1);
    pending = pending / kSteps * std::clamp<std::uint64_t>(stored, kSteps / 8, kSteps * 2 / 3);
  }
  const std::uint64_t extents =
      (store.cannot_grow ? 12 : 3) * pending / 2 / geometry_.page_size + 4;
  return extents * geometry_.usual_extent_blocks() + std::min(store.tree / 32, kMaxWorkingBlocks);
}

std::uint64_t CheckpointPolicy::kept_from_wal(const StoreGauges& store,
                                              std::uint64_t secured) const {
  return store.full ? ballast_bytes(store) / 4 / kBlockSize
                    : std::min(secured, headroom(store, store.pending));
}

std::size_t CheckpointPolicy::deltas_that_fit(std::uint64_t blocks) const {
  return blocks / geometry_.usual_extent_blocks() * geometry_.page_size * 2 / 3;
}

std::size_t CheckpointPolicy::removes_when_full(const StoreGauges& store) const {
  const std::uint64_t free = store.flash_ran_out ? 0 : store.free * kBlockSize;
  return std::min<std::uint64_t>(std::max(reserve_bytes(store), free) / 4, plan_.largest_batch);
}

std::uint64_t CheckpointPolicy::garbage_limit(const StoreGauges& store) const {
  const std::uint64_t least = geometry_.is_packed() ? kMinPackedGarbageBlocks : kMinGarbageBlocks;
  const std::uint64_t usual = std::max(least, store.tree / 16);
  if (use_wal_ || store.in_overhaul) return usual;
  // Without a WAL a checkpoint flushes every buffer half full, at an I/O or two for each leaf. So
  // let the buffers fill in between, and spread those I/Os over many changes.
  // Where twigs have logs it is one flush for each of those.
  const std::uint64_t leaves =
      geometry_.is_packed() || store.drains_often ? 0 : store.tree / geometry_.extent_blocks();
  const bool earned =
      store.new_user_bytes >= 2 * plan_.share && store.new_changes >= kChangesPerLeaf * leaves;
  return std::max({usual, earned ? 0 : store.tree / 4, blocks_for(2 * store.pending)});
}

std::optional<CheckpointDepth> CheckpointPolicy::due(const StoreGauges& store) const {
  using enum CheckpointDepth;
  if (store.large_values > large_value_limit(store)) return full;
  if (store.nodes > store.nodes_before + plan_.node_growth()) {
    return use_wal_ && store.nodes_before < plan_.nodes_after_checkpoint() ? light : full;
  }
  if (store.garbage > garbage_limit(store)) return light;
  if (store.map_changes > plan_.map_changes() && !store.in_overhaul) return light;
  if (store.in_overhaul) {
    // No superblock is written now, so it is cheap to drop the segments that a load has passed.
    const std::size_t allowed =
        store.nodes_before + store.unwritten_twigs + plan_.node_growth_in_overhaul;
    return store.nodes > allowed ? std::optional(light) : std::nullopt;
  }
  if (!use_wal_) return std::nullopt;
  // A reader holds all that has come since in memory, and recovery would flush it a second time.
  if (commit_weight(store.new_user_bytes, store.new_changes) >
      std::max<std::uint64_t>(2 * plan_.budget, kMinAutoWal)) {
    return light;
  }
  const std::uint64_t room = wal_sizing(store).room;
  // The second test keeps a WAL that could not grow from asking again at once.
  if (2 * store.wal_room < room && 4 * store.new_wal_blocks >= room) return light;
  return std::nullopt;
}

bool CheckpointPolicy::overdue(const StoreGauges& store) const {
  // Garbage makes a packed store's file longer for good.
  const bool outgrows =
      geometry_.is_packed() && !store.full && store.garbage > 2 * garbage_limit(store);
  return outgrows || store.large_values > 2 * large_value_limit(store) ||
         store.nodes > store.nodes_before + plan_.node_growth_limit();
}

}  // namespace deltaleaf::internal
