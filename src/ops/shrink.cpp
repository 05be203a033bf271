#include "ops/shrink.h"

#include "base/errors.h"
#include "tree/node/census.h"

namespace deltaleaf::internal {
namespace {

// Its user keeps other writers out.
class Shrinker {
 public:
  explicit Shrinker(const MaintenanceParts& parts)
      : parts_(parts), space_(parts.tree.storage().space), disk_(parts.tree.storage().disk) {
    // A backup has no reserve yet, and this is not the time to give it one.
    parts.checkpointer.writer(parts.checkpointer.lock())
        .limit_reserve(parts.reserve.run().blocks * kBlockSize);
  }
  Shrinker(const Shrinker&) = delete;
  Shrinker& operator=(const Shrinker&) = delete;
  ~Shrinker() {
    parts_.checkpointer.writer(parts_.checkpointer.lock()).limit_reserve(std::nullopt);
  }

  // What one round moves makes gaps for the next.
  Status run(const Progress& progress) {
    constexpr int kRounds = 8;
    DELTALEAF_TRY(space_.load());
    DELTALEAF_TRY(cut_off_the_rest(false));
    DELTALEAF_TRY(free_lost_blocks());
    for (int round = 0; round < kRounds; ++round) {
      const std::uint64_t size = disk_.block_count();
      const std::uint64_t used = space_.blocks_in_use();
      const Geometry& geometry = parts_.tree.storage().geometry;
      // Packed leaves come in many sizes, and so fill gaps better.
      const Address limit{used + used / (geometry.is_packed() ? 128 : 32) +
                          4 * geometry.usual_extent_blocks()};
      if (size <= number(limit)) break;
      const std::uint64_t drains = parts_.scheduler.counters().twig_log_drains;
      // A packed leaf that is rewritten for its large values may come out longer than any gap. With
      // this much free, the next round has room for it in what this one frees.
      const bool may_grow = geometry.is_packed() && round < kRounds / 2 && size > used + used / 4 &&
                            !parts_.is_read_as_it_was();
      DELTALEAF_TRY(move_to_front(limit, may_grow ? kMaxBlocks : size, progress));
      DELTALEAF_TRY(move_metadata(size));
      // A leaf that gets deltas from its twig's log stays where it is until the next round.
      const bool drained = parts_.scheduler.counters().twig_log_drains != drains;
      if (!drained && !may_grow && disk_.block_count() + size / 64 >= size) break;
    }
    return {};
  }

 private:
  // A damaged node that was removed unread may have left the blocks below it behind.
  Status free_lost_blocks() {
    {
      const CheckpointLock lock = parts_.checkpointer.lock();
      const Superblock& stored = parts_.checkpointer.writer(lock).superblock();
      const Result<Census> census = take_census(parts_.tree.storage(), stored.root);
      if (!census || census->blocks.count() >= stored.tree_blocks) return {};
    }
    const Result<std::unique_ptr<Overhaul>> overhaul =
        Overhaul::begin(parts_, CheckpointDepth::final);
    DELTALEAF_TRY(overhaul);
    (*overhaul)->recount();
    DELTALEAF_TRY((*overhaul)->commit());
    return cut_off_the_rest(false);
  }

  Status move_to_front(Address limit, std::uint64_t most_blocks, const Progress& progress) {
    const Result<std::unique_ptr<Overhaul>> overhaul =
        Overhaul::begin(parts_, CheckpointDepth::final);
    DELTALEAF_TRY(overhaul);
    DELTALEAF_TRY((*overhaul)->rewrite({}, {.move_below = limit}, progress));
    DELTALEAF_TRY((*overhaul)->write_nodes());
    // If the new inner nodes found no gaps, it is undone.
    return space_.end_of_new_blocks() > most_blocks ? Status{} : (*overhaul)->commit();
  }

  // What was moved is free only after another checkpoint. Those after that can put the free map and
  // the reserve in front too.
  Status move_metadata(std::uint64_t size) {
    constexpr int kMostCheckpoints = 5;
    DELTALEAF_TRY(cut_off_the_rest(true));
    const Run reserve = parts_.reserve.run();
    if (!reserve.empty() && space_.fits_below(reserve.blocks, reserve.start))
      parts_.reserve.release();
    for (int done = 1; done < kMostCheckpoints && (done == 1 || disk_.block_count() > size);
         ++done) {
      DELTALEAF_TRY(cut_off_the_rest(true));
    }
    return {};
  }

  Status cut_off_the_rest(bool move_map) {
    const CheckpointLock lock = parts_.checkpointer.lock();
    CheckpointWriter& writer = parts_.checkpointer.writer(lock);
    if (move_map) {
      space_.rewrite_map();
      writer.mark_changed();
    }
    DELTALEAF_TRY(parts_.checkpointer.checkpoint(lock, CheckpointDepth::final));
    return space_.truncate(writer.superblock().device_blocks);
  }

  const MaintenanceParts& parts_;
  Space& space_;
  Disk& disk_;
};

}  // namespace

Status shrink(const MaintenanceParts& parts, const Progress& progress) {
  const Result<WriterExclusion::Hold> exclusion = parts.committer.exclusion().acquire();
  DELTALEAF_TRY(exclusion);
  return Shrinker(parts).run(progress);
}

}  // namespace deltaleaf::internal
