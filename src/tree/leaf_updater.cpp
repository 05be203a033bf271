// What each leaf needs, the waves of I/O, and appends to logs.

#include "tree/leaf_updater.h"

#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kMaxWaveLeaves = 256;

bool overlap(Fences a, Fences b) { return a.below_upper(b.lower) && b.below_upper(a.lower); }

bool covers(Fences outer, Fences inner) {
  return compare(outer.lower, inner.lower) <= 0 && !inner.upper.empty() &&
         compare(inner.upper, outer.upper) <= 0;
}

// Stops early where there is too much for any log.
LeafChange measure(DeltaSpan deltas, std::string_view prefix) {
  LeafChange change;
  LogSizer sizer(prefix);
  for (std::size_t i = 0; i < deltas.size() && sizer.bytes() < kMaxPageSize; ++i) {
    const Record delta = deltas[i];
    sizer.add(delta);
    change.weight += prefix.size() + delta.weight();
    if (delta.kind == Kind::remove) ++change.removes;
  }
  change.bytes = sizer.bytes();
  change.blocks = sizer.blocks();
  return change;
}

}  // namespace

Status LeafUpdater::run(std::span<const Entry<LeafRef>> leaves, const SortedDeltas& sorted) {
  descending_ = sorted.descending;
  const Entry<LeafRef> no_leaf{fences_.lower, {}};
  if (leaves.empty()) leaves = {&no_leaf, 1};
  update_.entries.reserve(leaves.size());
  DeltaSpan rest = sorted.newest;
  std::vector<Task> wave;
  workspace_.start_wave();
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    const bool last = i + 1 == leaves.size();
    const Fences fences{leaves[i].separator, last ? fences_.upper : leaves[i + 1].separator};
    if (!last && !fences.upper.starts_with(prefix_)) {
      return damage("extent", leaves[i + 1].ref.extent, "lies outside its parent's keys");
    }
    Task task =
        plan(leaves[i], fences, last ? rest : rest.take_below(after(fences.upper, prefix_.size())));
    if (wave.size() == kMaxWaveLeaves ||
        !workspace_.has_room(extent_bytes(task) + task.log_blocks * kBlockSize)) {
      DELTALEAF_TRY(run_wave(wave));
    }
    reserve(task);
    wave.push_back(std::move(task));
  }
  DELTALEAF_TRY(run_wave(wave));
  return shrank_a_leaf_ ? merge_small_leaves() : Status{};
}

LeafUpdater::Task LeafUpdater::plan(const Entry<LeafRef>& leaf, Fences fences,
                                    DeltaSpan deltas) const {
  Task task{.leaf = leaf, .deltas = deltas};
  const LeafRef& ref = leaf.ref;
  if (ref.exists() && surgery_.erase && overlap(*surgery_.erase, fences)) {
    task.work = covers(*surgery_.erase, fences) ? Work::drop : Work::rebase;
  } else if (must_rebase(ref, deltas)) {
    task.work = Work::rebase;
  } else if (!deltas.empty()) {
    const LeafChange change = measure(deltas, prefix_);
    const LeafAction action = choose_action(ref, change, storage_.geometry);
    task.work = action == LeafAction::append       ? Work::append
                : action == LeafAction::next_block ? Work::next_block
                                                   : Work::rebase;
    task.log_blocks = action == LeafAction::append       ? 1
                      : action == LeafAction::next_block ? change.blocks
                                                         : 0;
  }
  if (task.work == Work::keep || !ref.exists()) return task;
  // The blocks of a large value can be freed only by someone who has seen its reference.
  task.needs_records = task.work == Work::rebase || ref.may_own_large_values;
  task.cached = storage_.cache.hold(NodeId::of(ref));
  return task;
}

bool LeafUpdater::must_rebase(const LeafRef& leaf, DeltaSpan deltas) const {
  if (surgery_.fold_logs && (leaf.log_blocks != 0 || !deltas.empty())) return true;
  return leaf.exists() && surgery_.move_below &&
         (must_move(leaf.run(storage_.geometry)) || leaf.may_own_large_values);
}

bool LeafUpdater::must_move(Run run) const {
  return surgery_.move_below && run.end() > *surgery_.move_below;
}

// For a rebase at least a page, so that it can write its first one over what it read.
std::size_t LeafUpdater::extent_bytes(const Task& task) const {
  const bool reads = task.needs_records && !task.cached;
  return std::max<std::size_t>(reads ? task.leaf.ref.blocks_in_use() * kBlockSize : 0,
                               task.work == Work::rebase ? storage_.geometry.page_size : 0);
}

void LeafUpdater::reserve(Task& task) {
  const LeafRef& ref = task.leaf.ref;
  task.extent = workspace_.take(extent_bytes(task));
  task.log = workspace_.take(task.log_blocks * kBlockSize);
  if (task.needs_records && !task.cached) {
    workspace_.queue_read(ref.extent, task.extent.first(ref.blocks_in_use() * kBlockSize));
  }
  if (task.work == Work::append) {
    workspace_.queue_read(ref.log_block(ref.log_blocks - 1U), task.log);
  }
}

Status LeafUpdater::run_wave(std::vector<Task>& wave) {
  DELTALEAF_TRY(workspace_.read_queued());
  for (const Task& task : wave) {
    DELTALEAF_TRY(perform(task));
  }
  DELTALEAF_TRY(workspace_.write_queued());
  wave.clear();
  workspace_.start_wave();
  return {};
}

Result<Records> LeafUpdater::records_of(const Task& task) {
  if (!task.cached && !task.needs_records) return Records{};
  Result<Records> records =
      task.cached ? task.cached->records() : decoder_.decode(view_of(task.extent), task.leaf.ref);
  if (records && !records->empty() &&
      !(fences_.contains(records->key(0)) && fences_.contains(records->key(records->size() - 1)))) {
    return damage("extent", task.leaf.ref.extent, "holds keys outside its parent's");
  }
  return records;
}

Status LeafUpdater::perform(const Task& task) {
  if (task.work == Work::keep) {
    if (task.leaf.ref.exists()) update_.entries.push_back(task.leaf);
    return {};
  }
  const Result<Records> records = records_of(task);
  DELTALEAF_TRY(records);
  const LeafMerge merge{*records, prefix_.size(), task.deltas, surgery_.erase};
  if (task.leaf.ref.may_own_large_values) {
    merge.for_each([](const Record&) { return true; },
                   [&](const Record& record) { drop_record(record); });
  }
  if (task.cached) update_.outdated.push_back(task.cached->id());
  if (task.work == Work::append || task.work == Work::next_block) return append(task, merge);

  drop_leaf(task.leaf.ref);
  if (task.work == Work::drop) return {};
  ++update_.rebases;
  return write_pages({&merge, 1}, task.leaf.separator, fill_for(merge),
                     task.extent.first(storage_.geometry.page_size),
                     static_cast<bool>(task.cached));
}

Status LeafUpdater::append(const Task& task, const LeafMerge& merge) {
  const LeafRef& old = task.leaf.ref;
  const bool continues = task.work == Work::append;
  if (continues) {
    DELTALEAF_TRY(check_open_block(view_of(task.log), old));
  }
  LogAppender appender(old, task.log, continues, prefix_);
  for (std::size_t i = 0; i < task.deltas.size(); ++i) appender.add(task.deltas[i]);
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
  if (record.kind == Kind::put_large) {
    update_.released.push_back(LargeValueRef::decode(record.value).run());
  }
}

}  // namespace deltaleaf::internal
