#include "space/space.h"

#include <algorithm>

#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

// Growing in steps keeps a file's blocks together, and its size out of most flushes.
constexpr std::uint64_t kMinGrowth = 256 * kKiB / kBlockSize;
constexpr std::uint64_t kMaxGrowth = 256 * kMiB / kBlockSize;
// A little more than a checkpoint frees in a store that has a WAL.
constexpr std::uint64_t kTreePerStaleBlock = 14;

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

template <class Read>
auto Space::read_map(Read read) -> decltype(read()) {
  auto result = read();
  // One failed read does not show that the block is bad.
  if (failed_with(failure_of(result), ErrorCode::io)) result = read();
  if (result || !disk_.is_local_damage(failure_of(result), pool_)) return result;
  Result<BlockSet> found = rebuild_(mapped_root_);
  if (!found) return result;
  state_.monitor.note(failure_of(result));
  map_.adopt_unwritten(std::move(*found));
  loaded_ = true;
  ++rebuilds_;
  return read();
}

Space::Pin::Pin(Space& space, bool and_garbage) : space_(space) {
  const std::lock_guard lock(space.mutex_);
  BlockSet kept(space.pool_);
  if (and_garbage) {
    kept = space.garbage_;
    kept.add(space.changes_.removed);
    kept.add(space.captured_.changes.removed);
  }
  pin_ = space.pins_.add(std::move(kept));
}

// Other pins may share these blocks. Counting them all only brings a checkpoint forward.
Space::Pin::~Pin() {
  const std::lock_guard lock(space_.mutex_);
  space_.garbage_blocks_ = std::max<std::uint64_t>(space_.garbage_blocks_, pin_->kept.count());
  space_.pins_.drop(pin_);
}

void Space::Pin::restore() {
  space_.change([this] {
    const TreePin changed = *pin_;
    changed.born.for_each_run([&](Run run) { space_.leave_tree(run, Sequence::newest); });
    changed.kept.for_each_run([&](Run run) {
      space_.garbage_.remove(run);
      space_.pins_.revived(run);
      space_.join_tree(run);
    });
  });
}

Space::Space(Disk& disk, Pool& pool, StoreState& state, const Superblock& superblock,
             Rebuild rebuild)
    : disk_(disk),
      pool_(pool),
      state_(state),
      opened_(superblock),
      extent_blocks_(superblock.geometry.extent_unit()),
      size_per_growth_(superblock.geometry.is_packed() ? 64 : 8),
      rebuild_(std::move(rebuild)),
      device_blocks_(disk.block_count()),
      map_(disk, pool, extent_blocks_),
      mapped_root_(superblock.root),
      captured_{MapChanges(pool)},
      changes_(pool),
      claimed_(pool),
      garbage_(pool),
      set_aside_(pool),
      stale_(pool),
      pins_(pool),
      readers_(pool),
      hints_(pool),
      tree_blocks_(superblock.tree_blocks) {
  for (const Address address : kSuperblockAddresses) claim({address, 1});
  for (const Run& run : superblock.wal.runs) claim(run);
  claim(superblock.wal.ring);
  claim(superblock.reserve);
}

Status Space::load() {
  const std::lock_guard lock(mutex_);
  return read_map([this] { return load_locked(); });
}

Status Space::load_locked() {
  if (loaded_) return {};
  const Result<BlockSet> outdated = map_.open(opened_);
  DELTALEAF_TRY(outdated);
  garbage_.add(*outdated);
  loaded_ = true;
  publish_counts();
  return {};
}

Status Space::load_if_small() {
  if (opened_.device_blocks / kBlocksPerMapPage + 2 > pool_.plan().map_blocks()) return {};
  const std::lock_guard lock(mutex_);
  return read_map([this]() -> Status {
    DELTALEAF_TRY(load_locked());
    return map_.tree_blocks().status();
  });
}

void Space::unload() {
  const std::lock_guard lock(mutex_);
  for (BlockSet* blocks : {&captured_.changes.added, &captured_.changes.removed, &changes_.added,
                           &changes_.removed, &claimed_, &garbage_, &set_aside_, &stale_}) {
    blocks->clear();
  }
  pins_.clear();
  readers_.close();
  hints_.clear();
  map_.close();
}

std::uint64_t Space::garbage_locked() const {
  return garbage_.count() + changes_.removed.count() + captured_.changes.removed.count();
}

std::uint64_t Space::used_locked() const {
  return tree_blocks_ + map_.root().own_blocks + claimed_.count() + garbage_locked() +
         readers_.inherited().count();
}

void Space::publish_counts() {
  free_blocks_ = device_blocks_ - std::min(device_blocks_, used_locked());
  change_bytes_ = changes_.added.bytes() + changes_.removed.bytes();
}

Result<Address> Space::allocate(std::uint64_t blocks) {
  const std::lock_guard lock(mutex_);
  const Result<Extent> taken = take(blocks, false, kept_free_);
  DELTALEAF_TRY(taken);
  return taken->start;
}

Result<Address> Space::allocate_beyond_headroom(std::uint64_t blocks) {
  const std::lock_guard lock(mutex_);
  const Result<Extent> taken = take(blocks, false, kept_free_ + headroom_);
  DELTALEAF_TRY(taken);
  return taken->start;
}

// Aligned extents leave no gap between them that is too small for another.
Result<Space::Extent> Space::allocate_extents(std::uint64_t count) {
  const std::lock_guard lock(mutex_);
  return take(count * extent_blocks_, extent_blocks_ > 1, kept_free_);
}

bool Space::fits_below(std::uint64_t blocks, bool aligned, Address limit) {
  const std::lock_guard lock(mutex_);
  const Result<std::uint64_t> start = read_map([&] { return first_fit(blocks, aligned, false); });
  return start && *start + blocks <= number(limit);
}

Result<std::uint64_t> Space::first_fit(std::uint64_t blocks, bool aligned, bool thorough) {
  DELTALEAF_TRY(load_locked());
  FitHints::Search& search = hints_.of(blocks, aligned);
  for (std::uint64_t from = thorough ? 0 : search.cursor;;) {
    const Result<std::uint64_t> start =
        map_.first_free(thorough ? from : search.skip_spent(from), blocks, aligned, thorough);
    DELTALEAF_TRY(start);
    from = *start;
    for (const BlockSet* taken : std::initializer_list<const BlockSet*>{
             &changes_.added, &claimed_, &garbage_, &changes_.removed, &captured_.changes.added,
             &captured_.changes.removed, &set_aside_, &readers_.inherited()}) {
      const Run next = taken->next_run(Address{from}, Address{from + blocks});
      if (!next.empty() && number(next.start) < from + blocks) from = number(next.end());
    }
    if (from != *start) continue;
    if (!thorough) search.cursor = from;
    return from;
  }
}

Result<Space::Extent> Space::take(std::uint64_t blocks, bool aligned, std::uint64_t left_free) {
  Result<std::uint64_t> start = read_map([&] { return first_fit(blocks, aligned, false); });
  DELTALEAF_TRY(start);
  if (left_free != 0) {
    DELTALEAF_TRY(grow(used_locked() + left_free + blocks));
  }
  if (const Status grown = grow(*start + blocks); !grown) {
    if (free_blocks_ < blocks) return grown;
    // The search may have passed a gap that was too small for an earlier request.
    start = read_map([&] { return first_fit(blocks, aligned, true); });
    DELTALEAF_TRY(start);
    if (*start + blocks > device_blocks_) return grown;
  }
  const Run run{Address{*start}, blocks};
  const bool is_stale = stale_.intersects(run);
  if (is_stale) stale_.remove(run);
  readers_.allocated(run);
  claimed_.add(run);
  publish_counts();
  return Extent{run.start, is_stale};
}

Status Space::grow(std::uint64_t blocks) {
  if (blocks <= device_blocks_) return {};
  if (blocks > kMaxBlocks) return Error(ErrorCode::no_space, "the store has reached 4 PiB");
  const std::uint64_t size = disk_.block_count();
  const std::uint64_t roomy = size + std::clamp(size / size_per_growth_, kMinGrowth, kMaxGrowth);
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

void Space::set_aside(BlockSet blocks) {
  const std::lock_guard lock(mutex_);
  set_aside_ = std::move(blocks);
  hints_.clear();
}

void Space::claim(Run run) {
  change([&] {
    claimed_.add(run);
    garbage_.remove(run);
  });
}

void Space::note_free(Run run) {
  hints_.freed(run);
  if (!disk_.trims(run)) stale_.add(run);
}

void Space::discard(std::span<const Run> runs) {
  if (std::ranges::all_of(runs, &Run::empty)) return;
  if (const std::lock_guard lock(mutex_);
      !state_.require(std::ranges::all_of(runs, [&](Run run) { return claimed_.covers(run); }),
                      "blocks that were not claimed were about to be freed (I2)")) {
    return;
  }
  Trimmer trimmer(disk_);
  for (const Run& run : runs) trimmer.add(run);
  trimmer.send();
  change([&] {
    for (const Run& run : runs) {
      claimed_.remove(run);
      if (!run.empty()) note_free(run);
    }
  });
}

void Space::join_tree(Run run) {
  const std::uint64_t before = changes_.added.count();
  claimed_.remove(run);
  changes_.removed.remove(run);
  changes_.added.add(run);
  tree_blocks_ += changes_.added.count() - before;
}

void Space::leave_tree(Run run, Sequence at) {
  const std::uint64_t claimed = claimed_.count();
  const std::uint64_t removed = changes_.removed.count();
  claimed_.remove(run);
  changes_.added.remove(run);
  changes_.removed.add(run);
  const std::uint64_t gone = changes_.removed.count() - removed;
  const std::uint64_t of_tree = gone - std::min(gone, claimed - claimed_.count());
  tree_blocks_ -= std::min<std::uint64_t>(tree_blocks_, of_tree);
  garbage_blocks_ += gone;
  if (gone != 0) pins_.left(run, at);
}

// A large value that was logged again comes twice, to these two alike.
void Space::add_to_tree(std::span<const Run> runs, Sequence since) {
  change([&] {
    for (const Run& run : runs) {
      if (!claimed_.covers(run)) {
        state_.require(!garbage_.intersects(run), "garbage joined the tree (I2)");
        continue;
      }
      join_tree(run);
      pins_.joined(run, since);
    }
  });
}

void Space::release(std::span<const Run> runs, Sequence at) {
  change([&] {
    for (const Run& run : runs) {
      if (!state_.require(number(run.end()) <= device_blocks_ && !garbage_.intersects(run),
                          "the tree held blocks that it had given up (I2)")) {
        return;
      }
      leave_tree(run, at);
    }
  });
}

Status Space::release_all_but(const BlockSet& blocks) {
  std::unique_lock lock(mutex_);
  give_up_capture();
  Result<BlockSet> lost = read_map([this] { return map_.tree_blocks(); });
  DELTALEAF_TRY(lost);
  lost->remove(changes_.removed);
  lost->add(changes_.added);
  lost->remove(blocks);
  lost->remove(claimed_);
  lock.unlock();
  change([&] { lost->for_each_run([&](Run run) { leave_tree(run, Sequence::newest); }); });
  return {};
}

void Space::keep_for_snapshots(std::span<const Run> runs, SequenceRange snapshots) {
  change([&] {
    for (const Run& run : runs) {
      pins_.keep(run, snapshots);
      claimed_.remove(run);
      garbage_.add(run);
      garbage_blocks_ += run.blocks;
    }
  });
}

void Space::unpin_snapshots(const std::function<bool(SequenceRange)>& is_open) {
  const std::lock_guard lock(mutex_);
  garbage_blocks_ = std::max<std::uint64_t>(garbage_blocks_, pins_.drop_unused(is_open));
}

void Space::watch_readers(std::shared_ptr<FileMarks> marks) {
  const std::lock_guard lock(mutex_);
  readers_.start(std::move(marks), opened_, disk_);
  publish_counts();
}

void Space::unpin_readers() {
  const std::lock_guard lock(mutex_);
  const bool had_inherited = !readers_.inherited().empty();
  garbage_blocks_ += readers_.drop_unused();
  if (!had_inherited || !readers_.inherited().empty()) return;
  hints_.clear();
  publish_counts();
}

bool Space::readers_read_wal() {
  const std::lock_guard lock(mutex_);
  return readers_.any_reads_wal();
}

void Space::hold_back_for_readers(BlockSet& garbage, const Superblock& superblock) {
  change([&] {
    const std::uint64_t before = garbage.count();
    readers_.hold_back(garbage, superblock);
    garbage_blocks_ -= std::min<std::uint64_t>(garbage_blocks_, before - garbage.count());
  });
}

void Space::discard_wal(std::span<const Run> runs) {
  if (runs.empty() || !readers_read_wal()) return discard(runs);
  change([&] {
    for (const Run& run : runs) {
      claimed_.remove(run);
      garbage_.add(run);
      garbage_blocks_ += run.blocks;
    }
  });
}

bool Space::has_readers() {
  const std::lock_guard lock(mutex_);
  return readers_.any_is_open();
}

bool Space::has_pins() {
  const std::lock_guard lock(mutex_);
  return pins_.has_snapshots() || readers_.has_any();
}

// What a failed checkpoint captured is older than the changes since.
void Space::give_up_capture() {
  MapChanges& older = captured_.changes;
  state_.irreversibly([&] {
    older.added.remove(changes_.removed);
    older.removed.remove(changes_.added);
    changes_.added.add(older.added);
    changes_.removed.add(older.removed);
  });
  older.added.clear();
  older.removed.clear();
}

void Space::capture(const TreeRoot& root) {
  const std::lock_guard lock(mutex_);
  give_up_capture();
  std::swap(captured_.changes, changes_);
  captured_.root = root;
  captured_.tree_blocks = tree_blocks_;
  publish_counts();
}

void Space::forget_releases() {
  change([&] {
    BlockSet never_stored = changes_.removed;
    pins_.remove_from(never_stored);
    changes_.removed.remove(never_stored);
    garbage_.add(never_stored);
  });
}

Result<Space::WrittenMap> Space::write_map() {
  while (true) {
    const Result<std::optional<WrittenMap>> written =
        catch_bad_alloc([this] { return try_write_map(); });
    if (written && !*written) continue;
    if (written) return **written;
    const std::lock_guard lock(mutex_);
    give_up_capture();
    return written.status();
  }
}

// Nothing if the map was rebuilt meanwhile. Only checkpoints change what is captured, so the writer
// reads that without the mutex.
Result<std::optional<Space::WrittenMap>> Space::try_write_map() {
  DELTALEAF_TRY(load());
  std::unique_lock lock(mutex_);
  const std::uint64_t rebuilds = rebuilds_;
  lock.unlock();
  std::vector<Run> claimed;
  MapWriter writer(
      disk_, pool_, extent_blocks_, captured_.changes,
      [this](const auto& use) {
        const std::lock_guard map_lock(mutex_);
        return read_map([&] { return use(map_); });
      },
      [&](std::uint64_t blocks) {
        Run& run = claimed.emplace_back();
        Result<Address> start = allocate(blocks);
        if (start) run = {*start, blocks};
        return start;
      });
  const Status written = catch_bad_alloc([&] { return writer.write(rewrites_map_); });

  lock.lock();
  if (!written || rebuilds_ != rebuilds) {
    lock.unlock();
    discard(claimed);
    DELTALEAF_TRY(written);
    return std::optional<WrittenMap>();
  }
  state_.irreversibly([&] {
    // A pending large value may have been released and claimed again, when an overhaul was undone.
    captured_.changes.removed.remove(claimed_);
    captured_.changes.removed.remove(changes_.added);
    captured_.changes.removed.remove(changes_.removed);
    garbage_.add(captured_.changes.removed);
    garbage_.add(writer.own().removed);
    claimed_.remove(writer.own().added);
  });
  captured_.changes.added.clear();
  captured_.changes.removed.clear();
  map_.adopt(writer.place(), std::move(writer.root()));
  mapped_root_ = captured_.root;
  rewrites_map_ = false;
  // The count in memory can be off by blocks that were added twice.
  const std::uint64_t exact = map_.tree_count();
  tree_blocks_ = tree_blocks_ + exact - std::min(captured_.tree_blocks, tree_blocks_ + exact);
  captured_.tree_blocks = exact;
  publish_counts();
  return std::optional(WrittenMap{map_.place(), exact});
}

BlockSet Space::unpinned_garbage() {
  const std::lock_guard lock(mutex_);
  BlockSet garbage = garbage_;
  pins_.remove_from(garbage);
  readers_.remove_from(garbage);
  // Set now and not in free(), so that a pin that goes in between is not overlooked.
  garbage_blocks_ = (state_.in_overhaul() ? 0 : changes_.removed.count()) + garbage.count();
  return garbage;
}

// What passes a few thousand trims waits among the stale blocks, so that no checkpoint is long.
void Space::free(const BlockSet& garbage) {
  constexpr std::size_t kMostTrims = 4096;
  Trimmer trimmer(disk_);
  std::size_t trims = 0;
  Address trimmed_below{0};
  garbage.for_each_run([&](Run run) {
    if (!disk_.trims(run) || trims++ >= kMostTrims) return;
    trimmer.add(run);
    trimmed_below = run.end();
  });
  trimmer.send();
  change([&] {
    garbage_.remove(garbage);
    readers_.freed(garbage);
    garbage.for_each_run([&](Run run) {
      note_free(run);
      if (run.start >= trimmed_below) stale_.add(run);
    });
    garbage_blocks_ -= std::min<std::uint64_t>(garbage_blocks_, garbage.count());
  });
}

// It goes down from the end, since writers reuse the first free blocks. Each piece is claimed
// meanwhile, so that nobody else writes to it.
bool Space::clear_stale_blocks(Stale which, std::size_t most_pieces) {
  const std::uint64_t spared = which == Stale::all ? 0 : tree_blocks_ / kTreePerStaleBlock;
  std::array<Run, 32> batch;
  while (most_pieces != 0) {
    std::size_t count = 0;
    change([&] {
      while (count < std::min(batch.size(), most_pieces) && stale_.count() > spared) {
        Run run = stale_.last_piece();
        if (!disk_.trims(run) && run.blocks > Disk::kMostZeroBlocks) {
          run = {run.start + (run.blocks - Disk::kMostZeroBlocks), Disk::kMostZeroBlocks};
        }
        stale_.remove(run);
        claimed_.add(run);
        batch[count++] = run;
      }
    });
    if (count == 0) return false;
    most_pieces -= count;
    const std::span pieces(batch.data(), count);
    const Status cleared = catch_bad_alloc([&] { return disk_.clear(pieces); });
    change([&] {
      for (const Run& run : pieces) {
        claimed_.remove(run);
        hints_.freed(run);
      }
    });
    if (!cleared) return false;
  }
  return true;
}

bool Space::map_is_stored() {
  const std::lock_guard lock(mutex_);
  return !map_.is_unwritten();
}

// Of the tree's blocks, now and in the stored map, and of `others`.
std::uint64_t Space::end_locked(const BlockSet& others) const {
  return std::max({map_.end(), others.end(), changes_.added.end(), changes_.removed.end(),
                   captured_.changes.added.end(), captured_.changes.removed.end()});
}

std::uint64_t Space::end_without(const BlockSet& garbage) {
  const std::lock_guard lock(mutex_);
  BlockSet kept = garbage_;
  kept.add(claimed_);
  kept.remove(garbage);
  return end_locked(kept);
}

std::uint64_t Space::blocks_in_use() {
  const std::lock_guard lock(mutex_);
  return used_locked();
}

std::uint64_t Space::end_of_new_blocks() {
  const std::lock_guard lock(mutex_);
  return changes_.added.end();
}

Status Space::truncate(std::uint64_t blocks) {
  const std::lock_guard lock(mutex_);
  blocks = std::max({blocks, end_locked(garbage_), claimed_.end(), readers_.inherited().end()});
  headroom_ = 0;
  if (!loaded_ || blocks >= disk_.block_count()) return {};
  stale_.remove({Address{blocks}, kMaxBlocks});
  Status cut = disk_.resize(blocks);
  device_blocks_ = cut ? disk_.block_count() : blocks;
  publish_counts();
  return cut;
}

void Space::report(Stats::Space& space) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t pinned = std::min(pins_.count() + readers_.count(), garbage_locked());
  space.total = disk_.block_count() * kBlockSize;
  space.live = tree_blocks_ * kBlockSize;
  space.held_by_snapshots = (pinned + readers_.inherited().count()) * kBlockSize;
  space.held_by_checkpoint = (garbage_locked() - pinned) * kBlockSize;
  space.free = space.total - std::min(space.total, used_locked() * kBlockSize);
}

}  // namespace deltaleaf::internal
