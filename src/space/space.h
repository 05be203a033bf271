#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "base/store_state.h"
#include "format/superblock.h"
#include "space/fit_hints.h"
#include "space/map_writer.h"
#include "space/pins.h"
#include "space/reader_pins.h"

namespace deltaleaf::internal {

/// Who has which block (I2). A block goes from free to *claimed* when it is allocated, and to
/// *in the tree* when the live tree takes it. Once released it is *garbage*, which turns free only
/// after a checkpoint that began later has completed, and only if no pin has it.
///
/// Memory holds only how the blocks differ from the stored map, so nothing here costs more in a
/// larger store.
class Space {
 public:
  /// Keeps the blocks of one state of the tree from reuse while it lives.
  class Pin {
   public:
    /// The tree as it is now. With `and_garbage` also as the last checkpoint has it.
    Pin(Space& space, bool and_garbage);
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;
    ~Pin();

    /// Makes its blocks the tree's again, and those that have joined since garbage.
    void restore();

   private:
    Space& space_;
    Pins::Handle pin_;
  };

  struct WrittenMap {
    BlobRef place;
    std::uint64_t tree_blocks = 0;
  };
  struct Extent {
    Address start = Address::none;
    /// It still holds what it held before, on a device that could not trim so few blocks.
    bool is_stale = false;
  };

  enum class Stale : std::uint8_t {
    all,
    /// It leaves those that writers will reuse first. Their new pages save some of the zeros.
    not_reused_soon,
  };
  /// So many take some tens of milliseconds to clear.
  static constexpr std::size_t kStalePiecesAtOnce = 512;

  /// Finds the blocks of a stored tree, for when its map is damaged.
  using Rebuild = std::function<Result<BlockSet>(const TreeRoot&)>;

  Space(Disk& disk, Pool& pool, StoreState& state, const Superblock& superblock, Rebuild rebuild);

  /// Reads the stored map's root.
  Status load();
  /// Also reads the pages, if they are few enough to stay in memory.
  Status load_if_small();
  /// Frees the map's memory. Nothing may be allocated afterwards.
  void unload();

  // Allocation. These grow the device if they must.

  Result<Address> allocate(std::uint64_t blocks);
  /// Adjacent blocks for extents, counted in Geometry::extent_unit().
  Result<Extent> allocate_extents(std::uint64_t count = 1);
  /// For what brings new data, and so must leave the headroom alone: the WAL and large values.
  Result<Address> allocate_beyond_headroom(std::uint64_t blocks);
  /// Sees to it that this many blocks are free for flushing what is pending.
  Status secure_headroom(std::uint64_t blocks);
  /// The same, without growing the device for it.
  void set_headroom(std::uint64_t blocks);
  /// From now on an allocation fails for space if it would leave fewer blocks free.
  void keep_free(std::uint64_t blocks);
  /// Keeps these from being allocated, until the next call.
  void set_aside(BlockSet blocks);
  /// Whether the next allocation of this size, or of an extent, would end at or below `limit`.
  bool fits_below(std::uint64_t blocks, Address limit) { return fits_below(blocks, false, limit); }
  bool extent_fits_below(Address limit, std::uint64_t count = 1) {
    return fits_below(count * extent_blocks_, extent_blocks_ > 1, limit);
  }
  /// Claims blocks that are found to be in use.
  void claim(Run run);
  /// Frees claimed blocks at once. Nothing may refer to them.
  void discard(std::span<const Run> runs);
  void discard(Run run) { discard({&run, 1}); }

  // The tree.

  /// Takes claimed blocks into the tree. Snapshots from the commit `since` on may need them.
  void add_to_tree(std::span<const Run> runs, Sequence since);
  /// Turns blocks, claimed or in the tree, to garbage. Snapshots before `at` may still need them.
  void release(std::span<const Run> runs, Sequence at);
  /// Releases the tree's blocks but for these. It reads the whole map.
  Status release_all_but(const BlockSet& blocks);

  // Snapshots.

  /// Call it before a flush passes snapshots. `find(from)` gives those from that commit on.
  template <class Find>
  void pin_for_snapshots(Find find) {
    const std::lock_guard lock(mutex_);
    const std::optional<Sequence> newest = pins_.newest_snapshot();
    if (const std::optional<SequenceRange> snapshots =
            find(newest ? *newest + 1 : Sequence::none)) {
      pins_.add(*snapshots);
    }
  }
  /// Turns claimed blocks to garbage that stays for as long as these snapshots do.
  void keep_for_snapshots(std::span<const Run> runs, SequenceRange snapshots);
  void unpin_snapshots(const std::function<bool(SequenceRange)>& is_open);

  // Read-only opens. These are as in ReaderPins.

  void watch_readers(std::shared_ptr<FileMarks> marks);
  void unpin_readers();
  bool readers_read_wal();
  void hold_back_for_readers(BlockSet& garbage, const Superblock& superblock);
  /// As discard(), for runs that the WAL has left, and that a reader may be reading.
  void discard_wal(std::span<const Run> runs);
  /// Whether anything is kept that the end of a snapshot or a reader would free.
  bool has_pins();
  /// Whether the store is open to read elsewhere, though that may pin nothing yet.
  bool has_readers();

  // Checkpoints, one at a time.

  /// Notes the blocks of the tree, which holds still meanwhile, for write_map().
  void capture(const TreeRoot& root);
  /// Writes what was captured to new blocks, and releases those that they replace.
  Result<WrittenMap> write_map();
  /// Makes the next write_map() move the whole map.
  void rewrite_map() { rewrites_map_ = true; }
  /// Stands in for those in an overhaul that has pinned the stored map's tree.
  void forget_releases();
  /// The garbage that no pin has, and that was released before the last capture.
  BlockSet unpinned_garbage();
  /// Trims and frees blocks that unpinned_garbage() gave.
  void free(const BlockSet& garbage);
  /// Trims, or writes zeros over, free blocks that still hold old data. True if more may be left.
  bool clear_stale_blocks(Stale which, std::size_t most_pieces = kStalePiecesAtOnce);
  /// False once damage has had the map rebuilt. Its old blocks then count as free.
  bool map_is_stored();
  /// One past the last block that is not free, or that will not be once `garbage` is.
  std::uint64_t end_without(const BlockSet& garbage);
  /// Cuts the device down to `blocks`, or to the last block that is not free.
  Status truncate(std::uint64_t blocks);

  /// All that are not free. It requires load().
  std::uint64_t blocks_in_use();
  /// One past the last block that has joined the tree since the last checkpoint.
  std::uint64_t end_of_new_blocks();
  void report(Stats::Space& space);

  // These take no lock.

  [[nodiscard]] std::uint64_t tree_blocks() const { return tree_blocks_; }
  [[nodiscard]] std::uint64_t free_blocks() const { return free_blocks_; }
  /// The garbage that the next checkpoint would free, as far as it is known without a search.
  [[nodiscard]] std::uint64_t garbage_blocks() const { return garbage_blocks_; }
  /// The memory that the next checkpoint would free.
  [[nodiscard]] std::size_t change_bytes() const { return change_bytes_; }
  [[nodiscard]] std::uint64_t headroom() const { return headroom_; }
  /// Whether the device refused when it was last asked to grow.
  [[nodiscard]] bool cannot_grow() const { return cannot_grow_; }

 private:
  struct Capture {
    MapChanges changes;
    TreeRoot root;
    std::uint64_t tree_blocks = 0;
  };

  /// Runs a change of the sets under the mutex.
  template <class Change>
  void change(Change apply);
  // The caller of these holds the mutex.
  /// Runs `read` on the stored map, and again on a rebuilt one if that meets damage.
  template <class Read>
  auto read_map(Read read) -> decltype(read());
  Status load_locked();
  Result<std::uint64_t> first_fit(std::uint64_t blocks, bool aligned, bool thorough);
  Result<Extent> take(std::uint64_t blocks, bool aligned, std::uint64_t left_free);
  Status grow(std::uint64_t blocks);
  void join_tree(Run run);
  void leave_tree(Run run, Sequence at);
  void note_free(Run run);
  void give_up_capture();
  void publish_counts();
  [[nodiscard]] std::uint64_t garbage_locked() const;
  [[nodiscard]] std::uint64_t used_locked() const;
  [[nodiscard]] std::uint64_t end_locked(const BlockSet& others) const;

  bool fits_below(std::uint64_t blocks, bool aligned, Address limit);
  Result<std::optional<WrittenMap>> try_write_map();

  Disk& disk_;
  Pool& pool_;
  StoreState& state_;
  const Superblock opened_;
  const std::uint64_t extent_blocks_;
  // The device grows by this share of its size at a time.
  const std::uint64_t size_per_growth_;
  const Rebuild rebuild_;
  // The checkpoint lock guards it.
  bool rewrites_map_ = false;

  Mutex<Rank::space> mutex_;
  // The mutex guards all that follows.
  bool loaded_ = false;
  std::uint64_t device_blocks_;
  std::uint64_t kept_free_ = 0;
  StoredMap map_;
  // The tree that the stored map describes, and how often that map has been rebuilt.
  TreeRoot mapped_root_;
  std::uint64_t rebuilds_ = 0;
  // A block is free if the stored map says so, and none of these has it.
  Capture captured_;
  MapChanges changes_;
  BlockSet claimed_;
  BlockSet garbage_;
  BlockSet set_aside_;
  // Free, but neither trimmed nor overwritten with zeros.
  BlockSet stale_;
  Pins pins_;
  ReaderPins readers_;
  FitHints hints_;
  Published<std::uint64_t> tree_blocks_;
  Published<std::uint64_t> free_blocks_;
  Published<std::uint64_t> garbage_blocks_;
  Published<std::size_t> change_bytes_;
  Published<std::uint64_t> headroom_;
  Published<bool> cannot_grow_;
};

}  // namespace deltaleaf::internal
