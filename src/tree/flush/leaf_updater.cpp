#include "tree/flush/leaf_updater.h"

#include "base/errors.h"
#include "format/stored_key.h"

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kMaxWaveLeaves = 256;

// About the most that the leaf's records can take of a page.
std::size_t share_of(const LeafRef& leaf, std::size_t page_size) {
  if (leaf.is_packed()) return leaf.weight;
  const std::size_t skipped = (leaf.page_blocks - 1U) * kBlockSize;
  const std::size_t bytes = std::max<std::size_t>(leaf.page_bytes, skipped);
  return leaf.log_blocks == 0 ? PageShare(page_size)(bytes, leaf.weight)
                              : std::max<std::size_t>(bytes, leaf.weight);
}

// Stops early where there is too much for any log.
LeafChange measure(DeltaSpan deltas, std::string_view prefix, const Geometry& geometry) {
  LeafChange change;
  LogSizer sizer(prefix);
  for (std::size_t i = 0; i < deltas.size() && sizer.bytes() < kMaxPageSize; ++i) {
    deltas.prefetch_after(i);
    const Record delta = deltas[i];
    if (delta.value.size() > geometry.max_inline_value()) return {.bytes = kMaxPageSize};
    sizer.add(delta);
    change.weight += prefix.size() + delta.weight();
    if (delta.kind == Kind::remove) ++change.removes;
  }
  change.bytes = sizer.bytes();
  change.blocks = sizer.blocks();
  return change;
}

}  // namespace

Status LeafUpdater::update(std::span<const Entry<LeafRef>> leaves, Fences whole,
                           const SortedDeltas& sorted) {
  fences_ = {fences_ ? fences_->lower : whole.lower, whole.upper};
  descending_ = sorted.descending;
  has_steps_ = sorted.has_steps;
  const Entry<LeafRef> no_leaf{whole.lower, {}};
  if (leaves.empty()) leaves = {&no_leaf, 1};
  update_.entries.reserve(leaves.size());
  DeltaSpan rest = sorted.newest;
  std::vector<Task> wave;
  workspace_.stop_when_full(thrift_.stop_when_full ? &storage_.state : nullptr);
  workspace_.start_wave();
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    const bool last = i + 1 == leaves.size();
    const Fences fences{leaves[i].separator, last ? whole.upper : leaves[i + 1].separator};
    if (!last && !fences.upper.starts_with(prefix_)) {
      return damage("extent", leaves[i + 1].ref.extent, "lies outside its parent's keys");
    }
    Task task =
        plan(leaves[i], fences, last ? rest : rest.take_below(after(fences.upper, prefix_.size())));
    if (wave.size() == kMaxWaveLeaves ||
        !workspace_.has_room(extent_bytes(task) + new_page_bytes(task) +
                             task.log_blocks * kBlockSize)) {
      DELTALEAF_TRY(run_wave(wave));
    }
    reserve(task);
    wave.push_back(std::move(task));
  }
  return run_wave(wave);
}

Status LeafUpdater::finish() {
  DELTALEAF_TRY(rebaser_.end_series());
  DELTALEAF_TRY(workspace_.write_queued());
  // A move must not claim blocks of its own choosing.
  const bool may_merge = !rewrite_.move_below &&
                         (rebaser_.made_a_small_leaf() || (thrift_.pack && update_.rebases != 0));
  return may_merge ? merge_small_leaves() : Status{};
}

LeafUpdater::Task LeafUpdater::plan(const Entry<LeafRef>& leaf, Fences fences,
                                    DeltaSpan deltas) const {
  Task task{.leaf = leaf, .fences = fences, .deltas = deltas};
  const LeafRef& ref = leaf.ref;
  const std::string_view upper = fences.upper.empty() ? kEndOfKeys : fences.upper;
  if (ref.exists() && cleanup_.erased.overlaps(fences.lower, upper)) {
    const RangeSet::Range* first = cleanup_.erased.find(fences.lower, true);
    task.erases = true;
    task.erases_all = first != nullptr && first->second >= upper;
    task.work = task.erases_all && deltas.empty() ? Work::drop : Work::rebase;
  } else if (must_rebase(ref, deltas)) {
    task.work = Work::rebase;
  } else if (deltas.empty()) {
    if (must_move(ref) || (rewrite_.move_below && ref.may_own_large_values)) task.work = Work::move;
  } else {
    plan_deltas(task);
  }
  if (task.work == Work::keep || !ref.exists()) return task;
  // The blocks of a large value can be freed only by someone who has seen its reference.
  task.needs_records = (task.work == Work::rebase && !task.erases_all) || task.work == Work::move ||
                       ref.may_own_large_values;
  if (task.work != Work::move) task.cached = storage_.cache.hold(NodeId::of(ref));
  return task;
}

void LeafUpdater::plan_deltas(Task& task) const {
  const LeafRef& ref = task.leaf.ref;
  const Geometry& geometry = storage_.geometry;
  LeafChange change = measure(task.deltas, prefix_, geometry);
  change.is_drain = thrift_.short_logs;
  task.work = Work::rebase;
  if (thrift_.fold_removes && change.removes != 0) return;
  if (change.removes == 0 && ref.weight + change.weight > thrift_.leaf_weight) return;
  if (geometry.is_packed()) {
    if (!packed_log_may_take(ref, change)) return;
    task.pieces = pack_for_log(geometry.compression, prefix_, task.deltas);
    change.blocks = task.pieces.size();
  }
  const LeafAction action = geometry.is_packed() ? choose_packed_action(ref, task.pieces)
                                                 : choose_action(ref, change, geometry);
  if (action == LeafAction::rebase) return;
  task.work = action == LeafAction::append ? Work::append : Work::next_block;
  task.log_blocks = action == LeafAction::append ? 1 : change.blocks;
}

bool LeafUpdater::must_rebase(const LeafRef& leaf, DeltaSpan deltas) const {
  if (is_due(leaf.sweep_at, cleanup_.horizon) && !rewrite_.move_below) return true;
  // Only a series of packed leaves can be cut anew into full blocks.
  if (rewrite_.fold_logs && leaf.is_packed()) return true;
  // Format version 1 did not count the bytes of large values.
  return rewrite_.fold_logs && (leaf.log_blocks != 0 || !deltas.empty() || leaf.has_steps ||
                                (leaf.may_own_large_values && leaf.large_bytes == 0));
}

bool LeafUpdater::must_move(const LeafRef& leaf) const {
  return leaf.exists() && rewrite_.move_below &&
         leaf.run(storage_.geometry).end() > *rewrite_.move_below;
}

// For a rebase at least a page, so that it can write its first one over what it read.
std::size_t LeafUpdater::extent_bytes(const Task& task) const {
  const bool reads = task.needs_records && !task.cached;
  const bool may_rebase =
      (task.work == Work::rebase || task.work == Work::move) && !storage_.geometry.is_packed();
  return std::max<std::size_t>(reads ? task.leaf.ref.blocks_in_use() * kBlockSize : 0,
                               may_rebase ? storage_.geometry.page_size : 0);
}

// A packed page is cut from several leaves, so it cannot be written over one of them.
std::size_t LeafUpdater::new_page_bytes(const Task& task) const {
  const LeafRef& ref = task.leaf.ref;
  return ref.is_packed() && task.work == Work::rebase ? ref.page_blocks * kBlockSize : 0;
}

void LeafUpdater::reserve(Task& task) {
  workspace_.promise_to_pages(new_page_bytes(task));
  const LeafRef& ref = task.leaf.ref;
  task.extent = workspace_.take(extent_bytes(task));
  task.log = workspace_.take(task.log_blocks * kBlockSize);
  task.first_read = workspace_.reads().size();
  if (task.needs_records && !task.cached) {
    workspace_.queue_read(ref.extent, task.extent.first(ref.blocks_in_use() * kBlockSize));
  }
  if (task.work == Work::append) {
    workspace_.queue_read(ref.log_block(ref.log_blocks - 1U), task.log);
  }
  task.reads = workspace_.reads().size() - task.first_read;
}

// A batch fails as a whole, so it takes a second try, leaf by leaf, to learn which one is damaged.
Status LeafUpdater::read_wave(std::span<Task> wave) {
  Status together = workspace_.read_queued();
  if (together || !storage_.disk.is_local_damage(together, storage_.pool)) return together;
  for (Task& task : wave)
    task.read = storage_.disk.read(workspace_.reads().subspan(task.first_read, task.reads));
  return {};
}

Status LeafUpdater::run_wave(std::vector<Task>& wave) {
  DELTALEAF_TRY(read_wave(wave));
  for (const Task& task : wave) {
    DELTALEAF_TRY(perform(task));
  }
  DELTALEAF_TRY(workspace_.write_queued());
  wave.clear();
  workspace_.start_wave();
  return {};
}

Result<Records> LeafUpdater::records_of(const Task& task) {
  DELTALEAF_TRY(task.read);
  if (!task.cached && !task.needs_records) return Records{};
  Result<Records> records =
      task.cached ? task.cached->records() : decoder_.decode(view_of(task.extent), task.leaf.ref);
  if (records && !records->empty() &&
      !(fences_->contains(records->key(0)) &&
        fences_->contains(records->key(records->size() - 1)))) {
    return damage("extent", task.leaf.ref.extent, "holds keys outside its parent's");
  }
  return records;
}

Status LeafUpdater::blame(const Task& task, Status failure) {
  if (storage_.disk.is_local_damage(failure, storage_.pool))
    update_.damaged_leaf = task.leaf.separator;
  return failure;
}

Status LeafUpdater::perform(const Task& task) {
  if (task.work != Work::rebase && task.work != Work::drop) {
    DELTALEAF_TRY(rebaser_.end_series());
  }
  if (task.work == Work::keep) {
    if (task.leaf.ref.exists()) update_.entries.push_back(task.leaf);
    return {};
  }
  Result<Records> records = records_of(task);
  if (!records) {
    if (!rewrite_.may_drop_unread(task.fences) ||
        !storage_.disk.is_local_damage(records.status(), storage_.pool)) {
      return blame(task, records.status());
    }
    update_.lost_track_of_blocks |= task.leaf.ref.may_own_large_values;
    records = Records{};
  }
  const LeafMerge merge{*records, prefix_.size(), task.deltas,
                        task.erases ? &cleanup_.erased : nullptr};
  if (task.cached) update_.outdated.push_back(task.cached->id());
  if (task.work == Work::rebase && (has_steps_ || task.leaf.ref.has_steps)) [[unlikely]] {
    return settle_and_rebase(task, merge);
  }
  if (task.leaf.ref.may_own_large_values) {
    merge.for_each([](const Record&) { return true; },
                   [&](const Record& record) { drop_record(record); });
  }
  if (task.work == Work::append || task.work == Work::next_block) return append(task, merge);
  if (task.work == Work::move) return move(task, merge);
  if (task.work == Work::rebase) return rebase(task, merge);
  drop_leaf(task.leaf.ref);
  return {};
}

Status LeafUpdater::settle_and_rebase(const Task& task, const LeafMerge& merge) {
  Settler settler(storage_, cleanup_.rules, cleanup_.horizon, prefix_, update_);
  const Result<LeafMerge> settled = settle(task, settler, merge);
  return settled ? rebase(task, *settled) : settled.status();
}

// It writes large values too, and a write that fails says nothing about the leaf.
Result<LeafMerge> LeafUpdater::settle(const Task& task, Settler& settler, const LeafMerge& merge) {
  const std::uint64_t failed_writes = storage_.disk.failed_writes();
  Result<LeafMerge> settled = settler.settle(merge);
  if (settled || storage_.disk.failed_writes() != failed_writes) return settled;
  return blame(task, settled.status());
}

Status LeafUpdater::rebase(const Task& task, const LeafMerge& merge) {
  drop_leaf(task.leaf.ref);
  ++update_.rebases;
  const bool is_packed = storage_.geometry.is_packed();
  const std::span<char> page = task.extent.first(is_packed ? 0 : storage_.geometry.page_size);
  if (!is_packed && ((thrift_.pack && !rewrite_.fold_logs) || task.work == Work::move)) {
    const std::size_t most = task.work == Work::move ? kMaxLeafWeight : thrift_.leaf_weight;
    const Result<bool> written = rebaser_.write_one_extent(merge, task.leaf.separator, page, most);
    if (!written || *written) return written.status();
  }
  return rebaser_.write_leaf(merge, task.leaf.separator, descending_, page,
                             static_cast<bool>(task.cached));
}

// The extent is copied as it is, since folding its log could split it. Only a leaf whose large
// values move needs new records.
Status LeafUpdater::move(const Task& task, const LeafMerge& merge) {
  Space& space = storage_.space;
  LeafRef ref = task.leaf.ref;
  const Geometry& geometry = storage_.geometry;
  const std::size_t units = ref.is_packed() ? ref.blocks_in_use() : 1;
  // A packed leaf is no longer than its values may be, so it may go anywhere before the last one.
  Address furthest = std::max(ref.extent, *rewrite_.move_below);
  bool has_moving_value = false;
  const auto look_at = [&](const Record& record) {
    for_each_large_value(record, [&](const LargeValueRef& value) {
      if (!rebaser_.should_move(value)) return;
      has_moving_value = true;
      if (ref.is_packed()) furthest = std::max(furthest, value.address());
    });
    return true;
  };
  if (ref.may_own_large_values) merge.for_each(look_at, [](const Record&) {});
  if (has_moving_value && space.extent_fits_below(furthest, units)) {
    return ref.has_steps ? settle_and_rebase(task, merge) : rebase(task, merge);
  }
  if (must_move(ref) && space.extent_fits_below(ref.extent, units)) {
    const Result<Space::Extent> extent = space.allocate_extents(units);
    DELTALEAF_TRY(extent);
    update_.released.push_back(ref.run(geometry));
    ref.extent = extent->start;
    if (ref.is_packed()) {
      PackedLeaf shape = ref.packed();
      shape.log_room = ref.log_blocks;
      ref.set_packed(shape);
    }
    update_.added.push_back(ref.run(geometry));
    const std::span<char> blocks = task.extent.first(ref.blocks_in_use() * kBlockSize);
    // A crash may have left a part of an append in the open block (I5).
    if (ref.log_blocks != 0) std::ranges::fill(blocks.last(kBlockSize - ref.open_bytes), 0);
    workspace_.queue_write(ref.extent, blocks, Content::page);
    if (extent->is_stale) workspace_.queue_zeros(ref.run(geometry), ref.blocks_in_use());
  }
  update_.entries.push_back({task.leaf.separator, ref});
  return {};
}

Status LeafUpdater::append(const Task& task, const LeafMerge& merge) {
  const LeafRef& old = task.leaf.ref;
  const bool continues = task.work == Work::append;
  if (continues) {
    if (Status sound = check_open_block(view_of(task.log), old); !sound) return blame(task, sound);
  }
  LogAppender appender(old, task.log, continues, prefix_);
  if (old.is_packed()) {
    for (const std::string& piece : task.pieces) appender.add_piece(piece);
    for (std::size_t i = 0; i < task.deltas.size(); ++i) appender.count(task.deltas[i]);
  } else {
    for (std::size_t i = 0; i < task.deltas.size(); ++i) appender.add(task.deltas[i]);
  }
  const LeafRef ref = appender.finish();
  const std::size_t first = old.log_blocks - (continues ? 1U : 0U);
  workspace_.queue_write(old.log_block(first),
                         task.log.first((ref.log_blocks - first) * kBlockSize), Content::log);
  update_.entries.push_back({task.leaf.separator, ref});
  ++update_.log_appends;

  // A leaf that readers use stays in the cache across the change.
  if (task.cached) {
    storage_.cache.make_room(2 * std::size_t{ref.weight});
    RecordsBuilder::Draft draft = decoder_.builder().start(ref.weight);
    if (merge.for_each([&](const Record& record) { return draft.add(prefix_, record); },
                       [](const Record&) {})) {
      storage_.cache.insert(Node::create(storage_.pool, NodeId::of(ref), draft.finish(), false));
    }
  }
  return {};
}

void LeafUpdater::drop_leaf(const LeafRef& leaf) {
  if (!leaf.exists()) return;
  update_.released.push_back(leaf.run(storage_.geometry));
  update_.leaf_change -= 1;
  update_.page_byte_change -= leaf.page_bytes;
}

void LeafUpdater::drop_record(const Record& record) {
  for_each_large_value(
      record, [&](const LargeValueRef& value) { update_.released.push_back(value.run()); });
}

// Joins neighbours, if one is nearly empty and together they still leave their page room to grow.
Status LeafUpdater::merge_small_leaves() {
  const std::size_t page_size = storage_.geometry.page_size;
  const std::size_t most =
      storage_.geometry.is_packed() ? storage_.geometry.max_packed_weight() : page_size * 3 / 4;
  const std::vector<Entry<LeafRef>> all = std::exchange(update_.entries, {});
  for (std::span<const Entry<LeafRef>> rest = all; !rest.empty();) {
    std::size_t count = 1;
    std::size_t total = share_of(rest[0].ref, page_size);
    for (; count < rest.size(); ++count) {
      const std::size_t next = share_of(rest[count].ref, page_size);
      const bool one_is_small = thrift_.pack || std::min(total, next) < page_size / 4;
      if (!one_is_small || total + next > most) break;
      total += next;
    }
    if (count == 1) {
      update_.entries.push_back(rest[0]);
    } else {
      DELTALEAF_TRY(merge_leaves(rest.first(count)));
    }
    rest = rest.subspan(count);
  }
  return {};
}

Status LeafUpdater::merge_leaves(std::span<const Entry<LeafRef>> leaves) {
  std::vector<Shared<const Node>> nodes;
  std::deque<Settler> settlers;
  std::vector<LeafMerge> sources;
  bool any_cached = false;
  for (const Entry<LeafRef>& leaf : leaves) {
    Task task{.leaf = leaf,
              .work = Work::rebase,
              .needs_records = true,
              .cached = storage_.cache.hold(NodeId::of(leaf.ref))};
    workspace_.start_wave();
    reserve(task);
    DELTALEAF_TRY(read_wave({&task, 1}));
    const Result<Records> records = records_of(task);
    if (!records) return blame(task, records.status());
    nodes.push_back(Node::create(storage_.pool, {}, *records, false));
    Result<LeafMerge> source = LeafMerge{nodes.back()->records(), prefix_.size()};
    if (leaf.ref.has_steps) {
      source = settle(
          task, settlers.emplace_back(storage_, cleanup_.rules, cleanup_.horizon, prefix_, update_),
          *source);
    }
    DELTALEAF_TRY(source);
    sources.push_back(*source);
    if (task.cached) update_.outdated.push_back(task.cached->id());
    any_cached = any_cached || task.cached;
    drop_leaf(leaf.ref);
  }
  ++update_.rebases;
  workspace_.start_wave();
  DELTALEAF_TRY(rebaser_.write_pages(sources, leaves[0].separator, Fill::even, {}, any_cached));
  DELTALEAF_TRY(rebaser_.end_series());
  return workspace_.write_queued();
}

}  // namespace deltaleaf::internal
