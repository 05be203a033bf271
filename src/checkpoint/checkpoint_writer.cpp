#include "checkpoint/checkpoint_writer.h"

#include "base/errors.h"
#include "format/changes.h"
#include "space/superblocks.h"
#include "tree/live/node_writer.h"

namespace deltaleaf::internal {

namespace {

// Replay must not meet an operand twice, so a mark tells it which earlier deltas to leave out.
void append_again(std::string& changes, const Segment& segment, Sequence newest) {
  const Sequence flushed = segment.flushed();
  std::string mark;
  append_step(mark, {Step::Type::logged_again,
                     std::string(bytes_of(flushed)).append(segment.fences().upper)});
  append_change(changes, {}, {segment.fences().lower, mark, Kind::steps});
  DeltaBuffer::Reader reader(segment.deltas);
  for (DeltaBuffer::Delta delta; reader.peek(delta) && delta.sequence <= newest;
       reader.advance(delta)) {
    if (const std::optional<std::string_view> end = range_end(delta.record)) {
      const auto [lower, upper] = segment.whole_range(delta.record.key, *end);
      append_range_removal(changes, lower, upper);
    } else {
      append_change(changes, segment.prefix(), delta.record);
    }
  }
}

}  // namespace

StoreGauges CheckpointWriter::gauges() const {
  const Space& space = storage_.space;
  const Wal& wal = parts_.wal;
  // Each is read before the total that it is taken from, which only grows.
  const std::uint64_t user_bytes = user_bytes_at_last_;
  const std::uint64_t changes = changes_at_last_;
  const std::uint64_t wal_blocks = wal_blocks_at_last_;
  return {.tree = space.tree_blocks(),
          .free = space.free_blocks(),
          .garbage = space.garbage_blocks(),
          .large_values = large_value_blocks,
          .wal_held = wal.blocks_held(),
          .wal_room = wal.room(),
          .wal_demand = wal.demand(),
          .wal_written = wal.blocks_written(),
          .largest_wal_group = wal.largest_group(),
          .small_syncs = wal.small_syncs(),
          .page_bytes = parts_.tree.page_bytes(),
          .pending = parts_.tree.queue().bytes(),
          .nodes = parts_.tree.node_bytes(),
          .nodes_before = node_bytes_at_last_,
          .map_changes = space.change_bytes(),
          .unwritten_twigs = parts_.tree.unwritten_twig_bytes(),
          .new_user_bytes = parts_.committer.user_bytes() - user_bytes,
          .new_changes = parts_.committer.changes() - changes,
          .new_wal_blocks = wal.blocks_written() - wal_blocks,
          .wal_has_ring = wal.has_ring(),
          .drains_often = parts_.scheduler.drains_often(),
          .full = storage_.state.is_full(),
          .cannot_grow = space.cannot_grow(),
          .flash_ran_out = storage_.disk.flash_ran_out(),
          .in_overhaul = storage_.state.in_overhaul()};
}

bool CheckpointWriter::is_current() const {
  return !changed_ && last_succeeded_ && parts_.timeline.last() == superblock_.complete &&
         storage_.space.garbage_blocks() == 0;
}

Status CheckpointWriter::capture_tree(Superblock& next, std::optional<Timeline::Hold>* hold) {
  LiveTree& tree = parts_.tree;
  {
    const FlushScheduler::Pause pause(parts_.scheduler);
    const Result<TreeRoot> root = write_inner_nodes(tree);
    DELTALEAF_TRY(root);
    next.root = *root;
    storage_.space.capture(*root);
    const std::lock_guard latch(tree.latch());
    next.complete =
        std::max(next.complete, std::min(tree.queue().oldest_logged() - 1, parts_.timeline.last()));
    next.newest = std::max({next.newest, next.complete, tree.newest_flushed()});
    next.features = tree.rules.features();
    if (hold != nullptr) hold->reset();
  }
  node_bytes_at_last_ = tree.node_bytes();
  user_bytes_at_last_ = parts_.committer.user_bytes();
  changes_at_last_ = parts_.committer.changes();
  return store_map(next);
}

Status CheckpointWriter::store_map(Superblock& next) {
  const Result<Space::WrittenMap> map = storage_.space.write_map();
  DELTALEAF_TRY(map);
  next.version = kFormatVersion;
  next.free_map = map->place;
  next.tree_blocks = map->tree_blocks;
  return {};
}

Status CheckpointWriter::write(bool retire_wal, std::optional<Timeline::Hold>* hold) {
  DELTALEAF_TRY(storage_.state.check_device_writable());
  DELTALEAF_TRY(storage_.space.load());
  const Stopwatch timed(storage_.state.monitor.checkpoints);
  last_succeeded_ = false;
  Superblock next = superblock_;
  next.bypasses = bypasses_;
  DELTALEAF_TRY(capture_tree(next, hold));
  if (next.newest > next.complete) {
    DELTALEAF_TRY(log([&] { return parts_.committer.log_through(next.newest); }));
  }
  DELTALEAF_TRY(parts_.wal.settle_through(std::max(next.newest, logged_again_)));  // I3

  const auto [layout, head] = parts_.wal.layout_after(next.complete);
  const StoreGauges store = gauges();
  WalSizing sizing = policy_.wal_sizing(store);
  sizing.may_pass_cap = wal_may_pass_cap_;
  if (retire_wal || !policy_.uses_wal())
    sizing = {.cap = sizing.cap, .give_back_all_spent = true, .retire = true};
  if (storage_.space.readers_read_wal()) sizing.reuse_below = Address{0};
  wal_blocks_at_last_ = parts_.wal.blocks_written();
  storage_.space.set_headroom(policy_.kept_from_wal(store, storage_.space.headroom()));
  const WalPlan plan = plan_wal(layout, head, sizing, storage_.space);
  wal_shortage_ = plan.shortage;
  Status kept =
      storage_.state.is_full() ? Status{} : catch_bad_alloc([&] { return keep_reserve(); });
  if (failed_with(kept, ErrorCode::no_space)) {
    parts_.full.note();
    kept = {};
  }
  // Those allocations may have met damage in the map.
  if (kept && !storage_.space.map_is_stored()) kept = store_map(next);
  if (!kept) {
    storage_.space.discard(plan.added);
    return kept;
  }
  BlockSet garbage = storage_.space.unpinned_garbage();
  DELTALEAF_TRY(install(std::move(next), plan, garbage));
  changed_ = false;
  last_succeeded_ = true;
  checkpoints_ += 1;
  storage_.space.hold_back_for_readers(garbage, superblock_);
  storage_.space.discard_wal(abandoned_runs_);
  abandoned_runs_.clear();
  storage_.reclaimer.wait_for_readers();
  // What the last checkpoint freed and nothing has reused since is not about to be.
  storage_.space.clear_stale_blocks(Space::Stale::all);
  storage_.space.free(garbage);
  if (storage_.disk.flash_ran_out()) {
    storage_.space.clear_stale_blocks(Space::Stale::all, SIZE_MAX);
  } else if (!upkeep_clears_) {
    storage_.space.clear_stale_blocks(Space::Stale::not_reused_soon);
  }
  return {};
}

Status CheckpointWriter::keep_reserve() {
  if (reserve_limit_ == 0) return {};
  const std::uint64_t wanted = policy_.reserve_bytes(gauges());
  return parts_.reserve.keep(std::min(wanted, reserve_limit_.value_or(wanted)));
}

// Writes the superblock, and then lets the WAL use its new runs. `garbage` is free from then on.
Status CheckpointWriter::install(Superblock next, const WalPlan& plan, const BlockSet& garbage) {
  next.wal = plan.layout;
  // Read after every allocation, so that nothing else in this superblock can lie in it.
  next.reserve = parts_.reserve.run();
  BlockSet going = garbage;
  for (const Run& run : plan.dropped) going.add(run);
  for (const Run& run : abandoned_runs_) going.add(run);
  next.device_blocks = std::max({storage_.space.end_without(going), number(next.reserve.end()),
                                 number(next.free_map.run().end())});
  next.generation = superblock_.generation + 1;
  Status written = catch_bad_alloc([&] {
    return parts_.full.attempt(
        [&] { return write_superblock(storage_.disk, storage_.pool, next); });
  });
  if (!written) {
    // Either superblock may be the one in force now, and they disagree on what may be written.
    storage_.state.halt("a superblock could not be written", written.error().message());
    return written;
  }
  superblock_ = std::move(next);
  format_version_ = superblock_.version;
  parts_.wal.adopt(plan.layout);
  storage_.space.discard_wal(plan.dropped);
  return {};
}

// An overhaul that began with nothing pending has pinned the last checkpoint's tree, and the WAL
// has nothing to replay. So no crash can lead back to a block that is garbage now.
Status CheckpointWriter::recycle(bool free_garbage) {
  large_value_blocks = 0;
  {
    const FlushScheduler::Pause pause(parts_.scheduler);
    DELTALEAF_TRY(write_inner_nodes(parts_.tree));
    node_bytes_at_last_ = parts_.tree.node_bytes();
    if (!free_garbage || !last_succeeded_) return {};
    storage_.space.forget_releases();
  }
  BlockSet garbage = storage_.space.unpinned_garbage();
  storage_.space.hold_back_for_readers(garbage, superblock_);
  storage_.reclaimer.wait_for_readers();
  storage_.space.free(garbage);
  return {};
}

Status CheckpointWriter::carry_damaged_deltas(Sequence through) {
  LiveTree& tree = parts_.tree;
  if (const std::lock_guard latch(tree.latch()); tree.queue().oldest_logged() > through) return {};
  const FlushScheduler::Pause pause(parts_.scheduler);
  // Without a WAL the checkpoint is one moment exactly, and later deltas are no part of it.
  const Sequence newest = policy_.uses_wal() ? Sequence::newest : through;
  std::vector<Segment*> damaged;
  {
    const std::lock_guard latch(tree.latch());
    tree.queue().for_each([&](Segment& segment) {
      if (segment.damaged && segment.deltas.oldest() <= newest) damaged.push_back(&segment);
    });
  }
  if (damaged.empty()) return {};
  std::string changes;
  for (const Segment* segment : damaged) append_again(changes, *segment, newest);
  if (changes.size() > kMaxCommitSize) {
    return Error(
        ErrorCode::corruption,
        "too many writes wait for damaged leaves; remove those ranges, or salvage the store");
  }
  if (!policy_.uses_wal()) {
    DELTALEAF_TRY(start_unlisted_wal_run(blocks_for(kWalHeaderSize + wal_commit_size(changes))));
  }
  DELTALEAF_TRY(log([&] { return parts_.committer.log_again(changes, damaged); }));
  logged_again_ = parts_.timeline.last();
  return parts_.committer.make_durable(logged_again_);
}

// A crash cannot replay what is logged there until the next superblock names the run.
Status CheckpointWriter::start_unlisted_wal_run(std::uint64_t blocks) {
  DELTALEAF_TRY(parts_.wal.settle_through(Sequence::newest));
  auto [layout, head] = parts_.wal.layout_after(Sequence::newest);
  abandoned_runs_.reserve(abandoned_runs_.size() + layout.runs.size() + 1);
  std::vector<Run> runs(1);
  const Result<Address> start = storage_.space.allocate(blocks);
  DELTALEAF_TRY(start);
  runs[0] = {*start, blocks};
  abandoned_runs_.insert(abandoned_runs_.end(), layout.runs.begin(), layout.runs.end());
  abandoned_runs_.push_back(std::exchange(layout.ring, {}));
  layout.runs = std::move(runs);
  layout.base = head;
  parts_.wal.adopt(layout);
  return {};
}

// Appends a commit of the store's own, and makes the room for it.
Status CheckpointWriter::log(const std::function<Wal::Append()>& append) {
  while (true) {
    const Wal::Append appended = append();
    if (appended == Wal::Append::done) return {};
    DELTALEAF_TRY(appended == Wal::Append::buffer_full ? parts_.committer.write_wal_buffer()
                                                       : extend_wal());
  }
}

// Writes the last checkpoint's superblock again, with room for the commit that waits.
Status CheckpointWriter::extend_wal() {
  const std::uint64_t demand = parts_.wal.demand();
  const auto [layout, head] = parts_.wal.layout_after(superblock_.complete);
  const WalPlan plan =
      plan_wal(layout, head,
               {.room = demand, .demand = demand, .may_pass_cap = true, .may_use_headroom = true},
               storage_.space);
  if (plan.shortage) return install(superblock_, plan, BlockSet(storage_.pool));
  storage_.space.discard(plan.added);
  parts_.wal.withdraw_demand();
  return plan.shortage;
}

}  // namespace deltaleaf::internal
