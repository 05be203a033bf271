#include "store/space.h"

#include <algorithm>
#include <bit>

#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

// Growing in steps keeps a file's blocks together, and its size out of most flushes.
constexpr std::uint64_t kMinGrowth = 256 * kKiB / kBlockSize;
constexpr std::uint64_t kMaxGrowth = 256 * kMiB / kBlockSize;
constexpr std::size_t kRangesPerTrim = 256;

}  // namespace

Space::Pin::Pin(Space& space, Bitmap blocks) : space_(space) {
  const std::lock_guard lock(space.mutex_);
  space.not_free_.add(blocks);
  blocks_ = space.pins_.insert(space.pins_.end(), std::move(blocks));
}

Space::Pin::~Pin() {
  const std::lock_guard lock(space_.mutex_);
  // Other pins may share these blocks. Counting them all only brings a checkpoint forward.
  blocks_->remove(space_.tree_);
  blocks_->remove(space_.claimed_);
  space_.garbage_blocks_ = std::max<std::uint64_t>(space_.garbage_blocks_, blocks_->count());
  space_.pins_.erase(blocks_);
}

Space::Space(Disk& disk, Pool& pool, const Superblock& superblock)
    : disk_(disk),
      pool_(pool),
      opened_(superblock),
      tree_(pool),
      claimed_(pool),
      not_free_(pool),
      released_(pool),
      tree_blocks_(superblock.tree_blocks) {
  for (const Address address : kSuperblockAddresses) claim({address, 1});
  for (const Run& run : superblock.wal.runs) claim(run);
  claim(superblock.reserve);
}

Status Space::load() {
  const std::lock_guard lock(mutex_);
  return load_locked();
}

Status Space::load_locked() {
  if (loaded_) return {};
  Bitmap tree(pool_);
  Result<MapLayout> layout = read_free_map(disk_, pool_, opened_, tree);
  DELTALEAF_TRY(layout);
  stored_ = std::move(*layout);
  tree_ = std::move(tree);
  for (const Run& run : stored_.runs()) claimed_.add(run);
  not_free_.add(tree_);
  not_free_.add(claimed_);
  loaded_ = true;
  return {};
}

Result<Address> Space::allocate(std::uint64_t blocks) {
  const std::lock_guard lock(mutex_);
  return take(blocks, 1, run_cursors_[static_cast<std::size_t>(std::bit_width(blocks))]);
}

Result<Address> Space::allocate_extent() {
  const std::lock_guard lock(mutex_);
  // Aligned extents leave no gap between them that is too small for another.
  const std::uint64_t blocks = opened_.geometry.extent_blocks();
  return take(blocks, blocks, extent_cursor_);
}

Result<Address> Space::take(std::uint64_t blocks, std::uint64_t alignment, std::uint64_t& cursor) {
  DELTALEAF_TRY(load_locked());
  const auto first_fit = [&](std::uint64_t from) {
    while (true) {
      const std::uint64_t start = round_up(not_free_.find(from, kMaxBlocks, false), alignment);
      from = not_free_.find(start, start + blocks, true);
      if (from == start + blocks) return start;
    }
  };
  if (kept_free_ != 0) {
    DELTALEAF_TRY(grow(not_free_.count() + kept_free_ + blocks));
  }
  std::uint64_t start = first_fit(cursor);
  if (const Status grown = grow(start + blocks); !grown) {
    // The cursor may have passed a gap that was too small for an earlier request.
    start = first_fit(0);
    if (start + blocks > disk_.block_count()) return grown;
  }
  cursor = start + blocks;
  claimed_.add({Address{start}, blocks});
  not_free_.add({Address{start}, blocks});
  return Address{start};
}

Status Space::grow(std::uint64_t blocks) {
  if (blocks > kMaxBlocks) return Error(ErrorCode::no_space, "the store has reached 4 PiB");
  const std::uint64_t size = disk_.block_count();
  if (blocks <= size) return {};
  const std::uint64_t roomy = size + std::clamp(size / 8, kMinGrowth, kMaxGrowth);
  if (roomy <= blocks) return disk_.resize(blocks);
  const Status grown = disk_.resize(roomy);
  return failed_with(grown, ErrorCode::no_space) ? disk_.resize(blocks) : grown;
}

void Space::keep_free(std::uint64_t blocks) {
  const std::lock_guard lock(mutex_);
  kept_free_ = blocks;
}

std::uint64_t Space::free_blocks() {
  const std::lock_guard lock(mutex_);
  return disk_.block_count() - std::min(disk_.block_count(), not_free_.count());
}

void Space::claim(Run run) {
  const std::lock_guard lock(mutex_);
  claimed_.add(run);
  not_free_.add(run);
}

void Space::discard(std::span<const Run> runs) {
  std::vector<BlockRange> ranges;
  for (const Run& run : runs) {
    if (!run.empty()) ranges.push_back({number(run.start), run.blocks});
  }
  if (ranges.empty()) return;
  disk_.trim(ranges);
  const std::lock_guard lock(mutex_);
  for (const Run& run : runs) {
    claimed_.remove(run);
    not_free_.remove(run);
  }
  rewind_cursors();
}

void Space::update(std::span<const Run> added, std::span<const Run> released) {
  const std::lock_guard lock(mutex_);
  assert(loaded_);
  for (const Run& run : added) {
    claimed_.remove(run);
    tree_.add(run);
    mark_changed(run);
  }
  for (const Run& run : released) {
    claimed_.remove(run);
    tree_.remove(run);
    released_.add(run);
    mark_changed(run);
    garbage_blocks_ += run.blocks;
  }
  tree_blocks_ = tree_.count();
}

void Space::mark_changed(Run run) {
  for (std::size_t page = number(run.start) / Bitmap::kBitsPerPage;
       page * Bitmap::kBitsPerPage < number(run.end()); ++page) {
    changed_pages_.insert(page);
  }
}

void Space::rewind_cursors() {
  extent_cursor_ = 0;
  run_cursors_.fill(0);
}

std::unique_ptr<Space::Pin> Space::pin_tree() {
  std::unique_lock lock(mutex_);
  assert(loaded_);
  Bitmap blocks = tree_;
  lock.unlock();
  return std::make_unique<Pin>(*this, std::move(blocks));
}

void Space::restore_tree(const Pin& pin) {
  const std::lock_guard lock(mutex_);
  mark_changed({Address{0}, std::max(tree_.pages(), pin.blocks().pages()) * Bitmap::kBitsPerPage});
  Bitmap dropped = std::exchange(tree_, pin.blocks());
  dropped.remove(tree_);
  released_.add(dropped);
  garbage_blocks_ += dropped.count();
  tree_blocks_ = tree_.count();
}

Space::Capture Space::capture() {
  const std::lock_guard lock(mutex_);
  assert(loaded_);
  released_ = Bitmap(pool_);
  return {tree_, std::exchange(changed_pages_, {})};
}

void Space::forget_releases() {
  const std::lock_guard lock(mutex_);
  released_ = Bitmap(pool_);
}

Result<BlobRef> Space::write_map(const Capture& capture) {
  // Only checkpoints touch stored_, one at a time.
  if (capture.changed_pages.empty()) return stored_.index;
  MapLayout layout{.pages = stored_.pages};
  std::vector<Run> fresh;
  const Status written = [&]() -> Status {
    layout.pages.resize(divide_up(capture.tree.end(), Bitmap::kBitsPerPage));
    std::vector<std::size_t> to_write;
    for (const std::size_t page : capture.changed_pages) {
      if (page >= layout.pages.size()) break;
      layout.pages[page] = {};
      if (capture.tree.page_bytes(page).empty()) continue;
      const Result<Address> block = allocate(1);
      DELTALEAF_TRY(block);
      fresh.push_back({*block, 1});
      layout.pages[page].address = *block;
      to_write.push_back(page);
    }
    layout.index.bytes = static_cast<std::uint32_t>(layout.pages.size() * kMapPageRefSize);
    if (layout.index.bytes != 0) {
      const Result<Address> blocks = allocate(layout.index.run().blocks);
      DELTALEAF_TRY(blocks);
      layout.index.address = *blocks;
      fresh.push_back(layout.index.run());
    }
    return write_free_map(disk_, pool_, capture.tree, to_write, layout);
  }();
  if (!written) discard(fresh);

  const std::lock_guard lock(mutex_);
  if (!written) {
    changed_pages_.insert(capture.changed_pages.begin(), capture.changed_pages.end());
    return written;
  }
  for (const Run& run : stored_.runs()) claimed_.remove(run);
  stored_ = std::move(layout);
  for (const Run& run : stored_.runs()) claimed_.add(run);
  return stored_.index;
}

void Space::rewrite_map() {
  const std::lock_guard lock(mutex_);
  mark_changed({Address{0}, tree_.pages() * Bitmap::kBitsPerPage});
}

Bitmap Space::garbage_locked() const {
  Bitmap garbage = not_free_;
  garbage.remove(tree_);
  garbage.remove(claimed_);
  return garbage;
}

Bitmap Space::unpinned_garbage() {
  const std::lock_guard lock(mutex_);
  Bitmap garbage = garbage_locked();
  garbage.remove(released_);
  for (const Bitmap& pin : pins_) garbage.remove(pin);
  return garbage;
}

void Space::free(const Bitmap& garbage) {
  std::vector<BlockRange> ranges;
  for (Run run = garbage.next_run(Address{0}); !run.empty(); run = garbage.next_run(run.end())) {
    ranges.push_back({number(run.start), run.blocks});
    if (ranges.size() == kRangesPerTrim) disk_.trim(std::exchange(ranges, {}));
  }
  disk_.trim(ranges);
  const std::lock_guard lock(mutex_);
  not_free_.remove(garbage);
  garbage_blocks_ = released_.count();
  rewind_cursors();
}

std::uint64_t Space::end_without(const Bitmap& garbage) {
  const std::lock_guard lock(mutex_);
  Bitmap kept = not_free_;
  kept.remove(garbage);
  return kept.end();
}

std::uint64_t Space::blocks_in_use() {
  const std::lock_guard lock(mutex_);
  return not_free_.count();
}

Status Space::truncate(std::uint64_t blocks) {
  const std::lock_guard lock(mutex_);
  if (!loaded_) return {};
  blocks = std::max(blocks, not_free_.end());
  return blocks < disk_.block_count() ? disk_.resize(blocks) : Status{};
}

void Space::report(Stats::Space& space) {
  const std::lock_guard lock(mutex_);
  Bitmap garbage = garbage_locked();
  const std::uint64_t held = garbage.count();
  for (const Bitmap& pin : pins_) garbage.remove(pin);
  space.total = disk_.block_count() * kBlockSize;
  space.live = tree_blocks_ * kBlockSize;
  space.held_by_snapshots = (held - garbage.count()) * kBlockSize;
  space.held_by_checkpoint = garbage.count() * kBlockSize;
  const std::uint64_t not_free = not_free_.count() + (loaded_ ? 0 : std::uint64_t{tree_blocks_});
  space.free = space.total - std::min(space.total, not_free * kBlockSize);
}

}  // namespace deltaleaf::internal
