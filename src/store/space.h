#pragma once

#include <array>
#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <span>

#include "format/superblock.h"
#include "store/bitmap.h"
#include "store/disk.h"
#include "store/stored_map.h"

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
    std::set<std::size_t> changed_pages;
  };

  Space(Disk& disk, Pool& pool, const Superblock& superblock);

  /// Grows the device if it must.
  Result<Address> allocate(std::uint64_t blocks);
  Result<Address> allocate_extent();
  /// From now on an allocation fails for space if it would leave fewer blocks free.
  void keep_free(std::uint64_t blocks);
  std::uint64_t free_blocks();
  /// Claims blocks that recovery found in use.
  void claim(Run run);
  /// Frees claimed blocks at once. Nothing may refer to them.
  void discard(std::span<const Run> runs);
  void discard(Run run) { discard({&run, 1}); }
  /// Takes claimed blocks into the tree, and then turns blocks, claimed or in the tree, to garbage.
  /// Requires load().
  void update(std::span<const Run> added, std::span<const Run> released);

  Status load();
  /// Pins the blocks of the tree as it is now.
  std::unique_ptr<Pin> pin_tree();
  /// Takes the tree back to a pinned state.
  void restore_tree(const Pin& pin);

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

  /// All that are not free. Requires load().
  std::uint64_t blocks_in_use();
  [[nodiscard]] std::uint64_t tree_blocks() const { return tree_blocks_; }
  /// The garbage that the next checkpoint would free, as far as it is known without a search.
  [[nodiscard]] std::uint64_t garbage_blocks() const { return garbage_blocks_; }
  void report(Stats::Space& space);

 private:
  Status load_locked();
  Result<Address> take(std::uint64_t blocks, std::uint64_t alignment, std::uint64_t& cursor);
  Status grow(std::uint64_t blocks);
  void mark_changed(Run run);
  void rewind_cursors();
  [[nodiscard]] Bitmap garbage_locked() const;

  Disk& disk_;
  Pool& pool_;
  const Superblock opened_;

  std::mutex mutex_;
  bool loaded_ = false;
  std::uint64_t kept_free_ = 0;
  Bitmap tree_;
  Bitmap claimed_;
  Bitmap not_free_;
  // Released since the last capture, and so still named by it.
  Bitmap released_;
  std::list<Bitmap> pins_;
  MapLayout stored_;
  std::set<std::size_t> changed_pages_;
  // Each search resumes where the last one for that size, as a power of two, ended.
  std::uint64_t extent_cursor_ = 0;
  std::array<std::uint64_t, 65> run_cursors_{};
  Published<std::uint64_t> tree_blocks_;
  Published<std::uint64_t> garbage_blocks_;
};

}  // namespace deltaleaf::internal
