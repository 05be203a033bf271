#include "space/space.h"

#include <algorithm>
#include <bit>

#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

// Growing in steps keeps a file's blocks together, and its size out of most flushes.
constexpr std::uint64_t kMinGrowth = 256 * kKiB / kBlockSize;
constexpr std::uint64_t kMaxGrowth = 256 * kMiB / kBlockSize;

// Sends trims in batches, without allocating.
class Trimmer {
 public:
  explicit Trimmer(Disk& disk) : disk_(disk) {}

  void add(Run run) {
    if (run.empty()) return;
    if (count_ == ranges_.size()) send();
    ranges_[count_++] = {number(run.start), run.blocks};
  }
  void send() { disk_.trim({ranges_.data(), std::exchange(count_, 0)}); }

 private:
  Disk& disk_;
  std::array<BlockRange, 256> ranges_;
  std::size_t count_ = 0;
};

}  // namespace

template <class Change>
void Space::change(Change apply) {
  const std::lock_guard lock(mutex_);
  state_.irreversibly(apply);
  publish_counts();
}

Space::Pin::Pin(Space& space, Bitmap blocks) : space_(space) {
  const std::lock_guard lock(space.mutex_);
  // Blocks that are left behind by a failure are garbage, and the next checkpoint frees them.
  space.not_free_.add(blocks);
  blocks_ = space.pins_.insert(space.pins_.end(), std::move(blocks));
  space.publish_counts();
}

Space::Pin::~Pin() {
  const std::lock_guard lock(space_.mutex_);
  space_.count_unpinned(*blocks_);
  space_.pins_.erase(blocks_);
}

// Other pins may share these blocks. Counting them all only brings a checkpoint forward.
void Space::count_unpinned(const Bitmap& blocks) {
  garbage_blocks_ = std::max<std::uint64_t>(garbage_blocks_, blocks.count_outside(tree_));
}

Space::Space(Disk& disk, Pool& pool, StoreState& state, const Superblock& superblock,
             Rebuild rebuild)
    : disk_(disk),
      pool_(pool),
      state_(state),
      opened_(superblock),
      rebuild_(std::move(rebuild)),
      device_blocks_(disk.block_count()),
      tree_(pool),
      claimed_(pool),
      not_free_(pool),
      released_(pool),
      snapshot_pins_(pool),
      changed_pages_(pool),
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
  if (!layout && disk_.is_local_damage(layout.status(), pool_)) {
    Result<Bitmap> found = rebuild_();
    if (!found) return layout.status();
    tree = std::move(*found);
    layout = MapLayout{};
    mark_changed({Address{0}, (tree.pages() + 1) * Bitmap::kBitsPerPage});
  }
  DELTALEAF_TRY(layout);
  const std::vector<Run> own = layout->runs();
  stored_ = std::move(*layout);
  tree_ = std::move(tree);
  // A failure from here on leaves a part of the same work done, for the next call to finish.
  for (const Run& run : own) claimed_.add(run);
  not_free_.add(tree_);
  not_free_.add(claimed_);
  loaded_ = true;
  publish_counts();
  return {};
}

void Space::unload() {
  const std::lock_guard lock(mutex_);
  for (Bitmap* blocks : {&tree_, &claimed_, &not_free_, &released_, &changed_pages_}) {
    *blocks = Bitmap(pool_);
  }
  snapshot_pins_.clear();
  stored_ = {};
}

std::uint64_t Space::used_locked() const {
  return not_free_.count() + (loaded_ ? 0 : opened_.tree_blocks);
}

void Space::publish_counts() {
  if (loaded_) tree_blocks_ = tree_.count();
  free_blocks_ = device_blocks_ - std::min(device_blocks_, used_locked());
}

std::uint64_t& Space::cursor_for(std::uint64_t blocks) {
  return run_cursors_[static_cast<std::size_t>(std::bit_width(blocks))];
}

Result<Address> Space::allocate(std::uint64_t blocks) {
  const std::lock_guard lock(mutex_);
  return take(blocks, 1, cursor_for(blocks), kept_free_);
}

Result<Address> Space::allocate_beyond_headroom(std::uint64_t blocks) {
  const std::lock_guard lock(mutex_);
  return take(blocks, 1, cursor_for(blocks), kept_free_ + headroom_);
}

Result<Address> Space::allocate_extent() {
  const std::lock_guard lock(mutex_);
  // Aligned extents leave no gap between them that is too small for another.
  const std::uint64_t blocks = opened_.geometry.extent_blocks();
  return take(blocks, blocks, extent_cursor_, kept_free_);
}

bool Space::fits_below(std::uint64_t blocks, Address limit) {
  const std::lock_guard lock(mutex_);
  std::uint64_t& cursor = cursor_for(blocks);
  cursor = first_fit(cursor, blocks, 1);
  return cursor + blocks <= number(limit);
}

bool Space::extent_fits_below(Address limit) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t blocks = opened_.geometry.extent_blocks();
  extent_cursor_ = first_fit(extent_cursor_, blocks, blocks);
  return extent_cursor_ + blocks <= number(limit);
}

std::uint64_t Space::first_fit(std::uint64_t from, std::uint64_t blocks,
                               std::uint64_t alignment) const {
  while (true) {
    const std::uint64_t start = round_up(not_free_.find(from, kMaxBlocks, false), alignment);
    from = not_free_.find(start, start + blocks, true);
    if (from == start + blocks) return start;
  }
}

Result<Address> Space::take(std::uint64_t blocks, std::uint64_t alignment, std::uint64_t& cursor,
                            std::uint64_t left_free) {
  DELTALEAF_TRY(load_locked());
  if (left_free != 0) {
    DELTALEAF_TRY(grow(not_free_.count() + left_free + blocks));
  }
  std::uint64_t start = first_fit(cursor, blocks, alignment);
  if (const Status grown = grow(start + blocks); !grown) {
    // The cursor may have passed a gap that was too small for an earlier request.
    start = first_fit(0, blocks, alignment);
    if (start + blocks > device_blocks_) return grown;
  }
  cursor = start + blocks;
  not_free_.add({Address{start}, blocks});
  claimed_.add({Address{start}, blocks});
  publish_counts();
  return Address{start};
}

Status Space::grow(std::uint64_t blocks) {
  if (blocks <= device_blocks_) return {};
  if (blocks > kMaxBlocks) return Error(ErrorCode::no_space, "the store has reached 4 PiB");
  const std::uint64_t size = disk_.block_count();
  const std::uint64_t roomy = size + std::clamp(size / 8, kMinGrowth, kMaxGrowth);
  Status grown;
  if (blocks > size) {
    grown = disk_.resize(std::max(roomy, blocks));
    cannot_grow_ = failed_with(grown, ErrorCode::no_space);
    if (cannot_grow_ && roomy > blocks) grown = disk_.resize(blocks);
  }
  device_blocks_ = disk_.block_count();
  publish_counts();
  return grown;
}

Status Space::secure_headroom(std::uint64_t blocks) {
  const std::lock_guard lock(mutex_);
  DELTALEAF_TRY(grow(used_locked() + kept_free_ + blocks));
  headroom_ = blocks;
  return {};
}

void Space::set_headroom(std::uint64_t blocks) {
  const std::lock_guard lock(mutex_);
  headroom_ = blocks;
}

void Space::keep_free(std::uint64_t blocks) {
  const std::lock_guard lock(mutex_);
  kept_free_ = blocks;
}

void Space::claim(Run run) {
  change([&] {
    claimed_.add(run);
    not_free_.add(run);
  });
}

void Space::discard(std::span<const Run> runs) {
  if (std::ranges::all_of(runs, &Run::empty)) return;
  if (const std::lock_guard lock(mutex_);
      !state_.require(std::ranges::none_of(runs, [&](Run run) { return tree_.intersects(run); }),
                      "blocks of the tree were about to be freed (I2)")) {
    return;
  }
  Trimmer trimmer(disk_);
  for (const Run& run : runs) trimmer.add(run);
  trimmer.send();
  change([&] {
    for (const Run& run : runs) {
      claimed_.remove(run);
      not_free_.remove(run);
    }
    rewind_cursors();
  });
}

void Space::add_to_tree(std::span<const Run> runs, Sequence since) {
  change([&] {
    for (const Run& run : runs) {
      state_.require(loaded_ && not_free_.covers(run), "free blocks joined the tree (I2)");
      claimed_.remove(run);
      tree_.add(run);
      snapshot_pins_.hold(run, {since, Sequence::newest});
      mark_changed(run);
    }
  });
}

void Space::release(std::span<const Run> runs, Sequence at) {
  change([&] {
    for (const Run& run : runs) {
      if (!state_.require(loaded_ && not_free_.covers(run), "the tree held free blocks (I2)"))
        return;
      claimed_.remove(run);
      tree_.remove(run);
      released_.add(run);
      snapshot_pins_.let_go(run, at);
      mark_changed(run);
      garbage_blocks_ += run.blocks;
    }
  });
}

void Space::keep_for_snapshots(std::span<const Run> runs, SequenceRange snapshots) {
  change([&] {
    for (const Run& run : runs) {
      snapshot_pins_.hold(run, snapshots);
      claimed_.remove(run);
      garbage_blocks_ += run.blocks;
    }
  });
}

void Space::unpin_snapshots(const std::function<bool(SequenceRange)>& is_open) {
  const std::lock_guard lock(mutex_);
  snapshot_pins_.drop_unused(is_open, [&](const Bitmap& blocks) { count_unpinned(blocks); });
}

void Space::mark_changed(Run run) {
  const std::uint64_t first = number(run.start) / Bitmap::kBitsPerPage;
  changed_pages_.add({Address{first}, divide_up(number(run.end()), Bitmap::kBitsPerPage) - first});
}

void Space::rewind_cursors() {
  extent_cursor_ = 0;
  run_cursors_.fill(0);
}

std::unique_ptr<Space::Pin> Space::pin_tree() {
  std::unique_lock lock(mutex_);
  Bitmap blocks = tree_;
  lock.unlock();
  return std::make_unique<Pin>(*this, std::move(blocks));
}

void Space::set_tree(const Bitmap& blocks) {
  change([&] {
    mark_changed({Address{0}, std::max(tree_.pages(), blocks.pages()) * Bitmap::kBitsPerPage});
    Bitmap returning = blocks;
    returning.remove(tree_);
    snapshot_pins_.hold_for_all(returning);
    Bitmap dropped = std::exchange(tree_, blocks);
    dropped.remove(tree_);
    released_.add(dropped);
    not_free_.add(tree_);
    garbage_blocks_ += dropped.count();
  });
}

Space::Capture Space::capture() {
  const std::lock_guard lock(mutex_);
  Capture captured{tree_, changed_pages_};
  released_ = Bitmap(pool_);
  changed_pages_ = Bitmap(pool_);
  return captured;
}

void Space::forget_releases() {
  const std::lock_guard lock(mutex_);
  released_ = Bitmap(pool_);
}

Status Space::write_map_pages(const Capture& capture, MapLayout& layout,
                              std::vector<Run>& claimed) {
  layout.pages = stored_.pages;
  layout.pages.resize(divide_up(capture.tree.end(), Bitmap::kBitsPerPage));
  std::vector<std::size_t> to_write;
  const auto next_changed = [&](std::size_t from) {
    return capture.changed_pages.find(from, layout.pages.size(), true);
  };
  for (std::size_t page = next_changed(0); page < layout.pages.size();
       page = next_changed(page + 1)) {
    layout.pages[page] = {};
    if (capture.tree.page_bytes(page).empty()) continue;
    const Result<Address> block = allocate(1);
    DELTALEAF_TRY(block);
    claimed.push_back({*block, 1});
    layout.pages[page].address = *block;
    to_write.push_back(page);
  }
  layout.index.bytes = static_cast<std::uint32_t>(layout.pages.size() * kMapPageRefSize);
  if (layout.index.bytes != 0) {
    const Result<Address> blocks = allocate(layout.index.run().blocks);
    DELTALEAF_TRY(blocks);
    layout.index.address = *blocks;
    claimed.push_back(layout.index.run());
  }
  return write_free_map(disk_, pool_, capture.tree, to_write, layout);
}

// Only checkpoints touch stored_ once it is loaded, so this reads it without the mutex.
Result<BlobRef> Space::write_map(const Capture& capture) {
  if (capture.changed_pages.count() == 0) return stored_.index;
  MapLayout layout;
  std::vector<Run> claimed;
  std::vector<Run> old_runs;
  std::vector<Run> new_runs;
  const Status written = catch_bad_alloc([&] {
    DELTALEAF_TRY(write_map_pages(capture, layout, claimed));
    old_runs = stored_.runs();
    new_runs = layout.runs();
    return Status{};
  });
  if (!written) {
    change([&] { changed_pages_.add(capture.changed_pages); });
    discard(claimed);
    return written;
  }
  change([&] {
    for (const Run& run : old_runs) claimed_.remove(run);
    for (const Run& run : new_runs) claimed_.add(run);
    stored_ = std::move(layout);
  });
  return stored_.index;
}

void Space::rewrite_map() {
  change([&] { mark_changed({Address{0}, tree_.pages() * Bitmap::kBitsPerPage}); });
}

Bitmap Space::garbage_locked() const {
  Bitmap garbage = not_free_;
  garbage.remove(tree_);
  garbage.remove(claimed_);
  return garbage;
}

void Space::remove_pinned(Bitmap& blocks) const {
  for (const Bitmap& pin : pins_) blocks.remove(pin);
  snapshot_pins_.remove_from(blocks);
}

Bitmap Space::unpinned_garbage() {
  const std::lock_guard lock(mutex_);
  Bitmap garbage = garbage_locked();
  garbage.remove(released_);
  remove_pinned(garbage);
  // Set now and not in free(), so that a pin that goes in between is not overlooked.
  garbage_blocks_ = released_.count() + garbage.count();
  return garbage;
}

void Space::free(const Bitmap& garbage) {
  Trimmer trimmer(disk_);
  for (Run run = garbage.next_run(Address{0}); !run.empty(); run = garbage.next_run(run.end())) {
    trimmer.add(run);
  }
  trimmer.send();
  change([&] {
    not_free_.remove(garbage);
    garbage_blocks_ -= std::min<std::uint64_t>(garbage_blocks_, garbage.count());
    rewind_cursors();
  });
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

std::uint64_t Space::tree_end() {
  const std::lock_guard lock(mutex_);
  return tree_.end();
}

Status Space::truncate(std::uint64_t blocks) {
  const std::lock_guard lock(mutex_);
  blocks = std::max(blocks, not_free_.end());
  headroom_ = 0;
  if (!loaded_ || blocks >= disk_.block_count()) return {};
  Status cut = disk_.resize(blocks);
  device_blocks_ = cut ? disk_.block_count() : blocks;
  publish_counts();
  return cut;
}

void Space::report(Stats::Space& space) {
  const std::lock_guard lock(mutex_);
  Bitmap garbage = garbage_locked();
  const std::uint64_t held = garbage.count();
  remove_pinned(garbage);
  space.total = disk_.block_count() * kBlockSize;
  space.live = tree_blocks_ * kBlockSize;
  space.held_by_snapshots = (held - garbage.count()) * kBlockSize;
  space.held_by_checkpoint = garbage.count() * kBlockSize;
  space.free = space.total - std::min(space.total, used_locked() * kBlockSize);
}

}  // namespace deltaleaf::internal
