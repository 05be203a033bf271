#pragma once

#include <array>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <span>

#include "base/store_state.h"
#include "format/superblock.h"
#include "space/bitmap.h"
#include "space/disk.h"
#include "space/snapshot_pins.h"
#include "space/stored_map.h"

namespace deltaleaf::internal {

/// Who has which block (I2). A block goes from free to *claimed* when it is allocated, and to
/// *in the tree* when the live tree takes it. Once released it is *garbage*, which turns free only
/// after a checkpoint that began later has completed, and only if no pin has it.
///
/// The stored map is read at the first allocation, so opening costs the same for any size of store.
class Space {
 public:
  /// Keeps a set of blocks from reuse while it lives.
  class Pin {
   public:
    Pin(Space& space, Bitmap blocks);
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;
    ~Pin();

    [[nodiscard]] const Bitmap& blocks() const { return *blocks_; }

   private:
    Space& space_;
    std::list<Bitmap>::iterator blocks_;
  };

  /// What a checkpoint records of the space, taken while the tree holds still.
  struct Capture {
    Bitmap tree;
    /// The numbers of the map's pages that differ from the stored ones.
    Bitmap changed_pages;
  };

  /// Finds the blocks of the tree that the store was opened on, for when its map is damaged.
  using Rebuild = std::function<Result<Bitmap>()>;

  Space(Disk& disk, Pool& pool, StoreState& state, const Superblock& superblock, Rebuild rebuild);

  Status load();
  /// Frees the map's memory. Nothing may be allocated afterwards.
  void unload();

  // Allocation. These grow the device if they must.

  Result<Address> allocate(std::uint64_t blocks);
  Result<Address> allocate_extent();
  /// For what brings new data, and so must leave the headroom alone: the WAL and large values.
  Result<Address> allocate_beyond_headroom(std::uint64_t blocks);
  /// Sees to it that this many blocks are free for flushing what is pending.
  Status secure_headroom(std::uint64_t blocks);
  /// The same, without growing the device for it.
  void set_headroom(std::uint64_t blocks);
  /// From now on an allocation fails for space if it would leave fewer blocks free.
  void keep_free(std::uint64_t blocks);
  /// Whether the next allocation of this size, or of an extent, would end at or below `limit`.
  bool fits_below(std::uint64_t blocks, Address limit);
  bool extent_fits_below(Address limit);
  /// Claims blocks that recovery found in use.
  void claim(Run run);
  /// Frees claimed blocks at once. Nothing may refer to them.
  void discard(std::span<const Run> runs);
  void discard(Run run) { discard({&run, 1}); }

  // The tree. These require load().

  /// Takes claimed blocks into the tree. Snapshots from the commit `since` on may need them.
  void add_to_tree(std::span<const Run> runs, Sequence since);
  /// Turns blocks, claimed or in the tree, to garbage. Snapshots before `at` may still need them.
  void release(std::span<const Run> runs, Sequence at);
  /// Pins the blocks of the tree as it is now.
  std::unique_ptr<Pin> pin_tree();
  /// Makes these the tree's blocks, and its others garbage.
  void set_tree(const Bitmap& blocks);

  // Snapshots.

  /// Call it before a flush passes snapshots. `find(from)` gives those from that commit on.
  template <class Find>
  void pin_for_snapshots(Find find) {
    const std::lock_guard lock(mutex_);
    const std::optional<Sequence> newest = snapshot_pins_.newest();
    if (const std::optional<SequenceRange> snapshots =
            find(newest ? *newest + 1 : Sequence::none)) {
      snapshot_pins_.add(*snapshots, tree_);
    }
  }
  /// Turns claimed blocks to garbage that stays for as long as these snapshots do.
  void keep_for_snapshots(std::span<const Run> runs, SequenceRange snapshots);
  void unpin_snapshots(const std::function<bool(SequenceRange)>& is_open);

  // Checkpoints, one at a time.

  Capture capture();
  /// Stands in for capture() where no checkpoint follows.
  void forget_releases();
  /// Writes the captured map to new blocks, and releases those that they replace.
  Result<BlobRef> write_map(const Capture& capture);
  /// Makes the next write_map() move the whole map.
  void rewrite_map();
  /// The garbage that no pin has, and that was released before the last capture.
  Bitmap unpinned_garbage();
  /// Trims and frees blocks that unpinned_garbage() gave.
  void free(const Bitmap& garbage);
  /// One past the last block that is not free, or that will not be once `garbage` is.
  std::uint64_t end_without(const Bitmap& garbage);
  /// Cuts the device down to `blocks`, or to the last block that is not free.
  Status truncate(std::uint64_t blocks);

  /// All that are not free, and one past the last of the tree's. They require load().
  std::uint64_t blocks_in_use();
  std::uint64_t tree_end();
  void report(Stats::Space& space);

  // These take no lock.

  [[nodiscard]] std::uint64_t tree_blocks() const { return tree_blocks_; }
  [[nodiscard]] std::uint64_t free_blocks() const { return free_blocks_; }
  /// The garbage that the next checkpoint would free, as far as it is known without a search.
  [[nodiscard]] std::uint64_t garbage_blocks() const { return garbage_blocks_; }
  [[nodiscard]] std::uint64_t headroom() const { return headroom_; }
  /// Whether the device refused when it was last asked to grow.
  [[nodiscard]] bool cannot_grow() const { return cannot_grow_; }

 private:
  /// Runs a change of the bitmaps under the mutex.
  template <class Change>
  void change(Change apply);
  Status load_locked();
  [[nodiscard]] std::uint64_t first_fit(std::uint64_t from, std::uint64_t blocks,
                                        std::uint64_t alignment) const;
  Result<Address> take(std::uint64_t blocks, std::uint64_t alignment, std::uint64_t& cursor,
                       std::uint64_t left_free);
  std::uint64_t& cursor_for(std::uint64_t blocks);
  Status grow(std::uint64_t blocks);
  void mark_changed(Run run);
  void rewind_cursors();
  void publish_counts();
  void count_unpinned(const Bitmap& blocks);
  [[nodiscard]] std::uint64_t used_locked() const;
  [[nodiscard]] Bitmap garbage_locked() const;
  void remove_pinned(Bitmap& blocks) const;
  Status write_map_pages(const Capture& capture, MapLayout& layout, std::vector<Run>& claimed);

  Disk& disk_;
  Pool& pool_;
  StoreState& state_;
  const Superblock opened_;
  const Rebuild rebuild_;

  Mutex<Rank::space> mutex_;
  // The mutex guards all that follows.
  bool loaded_ = false;
  std::uint64_t device_blocks_;
  std::uint64_t kept_free_ = 0;
  Bitmap tree_;
  Bitmap claimed_;
  Bitmap not_free_;
  // Released since the last capture, and so still named by it.
  Bitmap released_;
  std::list<Bitmap> pins_;
  SnapshotPins snapshot_pins_;
  MapLayout stored_;
  Bitmap changed_pages_;
  // Each search resumes where the last one for that size, as a power of two, ended.
  std::uint64_t extent_cursor_ = 0;
  std::array<std::uint64_t, 65> run_cursors_{};
  Published<std::uint64_t> tree_blocks_;
  Published<std::uint64_t> free_blocks_;
  Published<std::uint64_t> garbage_blocks_;
  Published<std::uint64_t> headroom_;
  Published<bool> cannot_grow_;
};

}  // namespace deltaleaf::internal
