#include "ops/range_removal.h"

#include "format/changes.h"
#include "format/stored_key.h"
#include "tree/read/catalog.h"
#include "tree/read/tree_cursor.h"

namespace deltaleaf::internal {

// Once it returns, every earlier commit is visible and no other can come.
Result<WriterExclusion::Hold> RangeRemoval::stop_writers() {
  Result<WriterExclusion::Hold> exclusion = parts_.committer.exclusion().acquire();
  DELTALEAF_TRY(exclusion);
  DELTALEAF_TRY(parts_.committer.show_through(parts_.timeline.last()));
  return exclusion;
}

Status RangeRemoval::remove_range(Tree tree, const KeyRange& range) {
  const Result<WriterExclusion::Hold> exclusion = stop_writers();
  DELTALEAF_TRY(exclusion);
  DELTALEAF_TRY(check_tree_exists(reader_, Timeline::Registration(parts_.timeline).moment(), tree));
  const TreePrefix prefix(tree);
  const std::string begin = prefix.with(range.begin);
  const std::string end = std::max(begin, range.end ? prefix.with(*range.end) : prefix.end());
  return remove(tree, {begin, end}, {});
}

Status RangeRemoval::drop_tree(std::string_view name) {
  const Result<WriterExclusion::Hold> exclusion = stop_writers();
  DELTALEAF_TRY(exclusion);
  const Result<Tree> tree =
      find_tree(reader_, Timeline::Registration(parts_.timeline).moment(), name);
  DELTALEAF_TRY(tree);
  const TreePrefix prefix(*tree);
  Status status = catch_bad_alloc([&] {
    return remove(*tree, {prefix.view(), prefix.end()},
                  std::array{tree_id_key(*tree), tree_name_key(name)});
  });
  parts_.committer.forget_trees();
  return status;
}

Status RangeRemoval::remove(Tree tree, Fences range, std::span<const std::string> keys) {
  const Storage& storage = parts_.tree.storage();
  if (range.lower == range.upper) return parts_.committer.make_durable(parts_.timeline.last());
  Result<std::optional<std::string>> removes = as_removes(range);
  if (!removes && !storage.disk.is_local_damage(removes.status(), storage.pool))
    return removes.status();
  if (removes && *removes) {
    std::string& changes = **removes;
    for (const std::string& key : keys) append_change(changes, {}, {key, {}, Kind::remove});
    if (changes.empty()) return parts_.committer.make_durable(parts_.timeline.last());
    const Sequence before = parts_.timeline.last();
    Status status = writer_.write_changes(changes, {.sync = true, .is_exclusive = true}, false);
    const bool refused =
        failed_with(status, ErrorCode::no_space) || failed_with(status, ErrorCode::corruption);
    if (!refused || parts_.timeline.last() != before) return status;
  }
  const bool was_full = storage.state.is_full();
  Status dropped = drop_leaves(tree, range, keys);
  if (was_full || !failed_with(dropped, ErrorCode::no_space)) return dropped;
  // Now it has the reserve, and writes only the leaves at its edges.
  parts_.full.note();
  return drop_leaves(tree, range, keys);
}

// A range within two leaves has no leaf to drop whole, and a batch of removes costs far less than
// a checkpoint. Nothing if the range is larger.
Result<std::optional<std::string>> RangeRemoval::as_removes(Fences range) {
  const Timeline::Registration now(parts_.timeline);
  std::string reach(range.lower);
  for (int leaf = 0; leaf < 2 && range.below_upper(reach); ++leaf) {
    const Result<Reader::LeafPlace> place = reader_.find_leaf(now.moment(), reach);
    DELTALEAF_TRY(place);
    reach = place->upper.empty() ? range.upper : place->upper;
  }
  if (range.below_upper(reach)) return std::nullopt;

  std::string changes;
  TreeCursor cursor(reader_, now.moment(), std::string(range.lower), std::string(range.upper));
  for (bool valid = cursor.seek(range.lower); valid; valid = cursor.next()) {
    append_change(changes, {}, {cursor.record().key, {}, Kind::remove});
    if (changes.size() > std::min(writer_.max_batch_size() / 4, kMiB)) return std::nullopt;
  }
  DELTALEAF_TRY(cursor.status());
  return changes;
}

// Pending deltas in the range are dropped unwritten, and with a WAL those of other segments stay
// pending. So this needs next to no room on the device.
Status RangeRemoval::drop_leaves(Tree tree, Fences range, std::span<const std::string> keys) {
  const Storage& storage = parts_.tree.storage();
  const bool uses_wal = parts_.checkpointer.policy().uses_wal();
  const Result<std::unique_ptr<Overhaul>> begun =
      Overhaul::begin(parts_, uses_wal ? std::nullopt : std::optional(CheckpointDepth::full));
  DELTALEAF_TRY(begun);
  Overhaul& overhaul = **begun;
  Status erased = overhaul.rewrite(range, {.erase = range});
  if (!erased && storage.disk.is_local_damage(erased, storage.pool)) {
    const auto [lower, upper] = widen_over_unused_keys(overhaul.before(), tree, range);
    erased = overhaul.rewrite(range, {.erase = range, .expendable = Fences{lower, upper}});
  }
  DELTALEAF_TRY(erased);
  for (const std::string& key : keys) {
    const std::string next = key + '\0';
    DELTALEAF_TRY(overhaul.rewrite({key, next}, {.erase = Fences{key, next}}));
  }
  DELTALEAF_TRY(overhaul.commit());
  if (!storage.state.is_full()) {
    // The range may have left an empty twig between two that have pending deltas.
    const CheckpointLock lock = parts_.checkpointer.lock();
    FlushScheduler::Pause(parts_.scheduler).join_twigs(range.lower);
  }
  return {};
}

// A tree's first and last leaves reach into the keys of other trees. Where none exists, a range
// that runs to the tree's end has all that such a leaf can hold.
std::pair<std::string, std::string> RangeRemoval::widen_over_unused_keys(const Moment& moment,
                                                                         Tree tree, Fences range) {
  const TreePrefix own(tree);
  std::pair<std::string, std::string> wide(range.lower, range.upper);
  const Result<std::vector<Tree>> named = list_tree_ids(reader_, moment);
  std::string previous_end = tree == Tree{} ? std::string(own.view()) : TreePrefix(Tree{}).end();
  std::string next_start;
  for (const Tree other : named ? *named : std::vector<Tree>{}) {
    const TreePrefix prefix(other);
    if (prefix.view() < own.view()) previous_end = std::max(previous_end, prefix.end());
    if (prefix.view() > own.view() && (next_start.empty() || prefix.view() < next_start))
      next_start = prefix.view();
  }
  if (tree == Tree{}) {
    // Before it lies the catalog. If that is what cannot be read, no tree with keys may be in it.
    const Result<bool> in_use =
        named ? has_keys(moment, {}, kCatalogEnd) : has_keys(moment, own.end(), kEndOfKeys);
    if (in_use && !*in_use) previous_end.clear();
  }
  if (range.lower == own.view()) wide.first = previous_end;
  if (range.upper == own.end() && (named || previous_end.empty())) wide.second = next_start;
  return wide;
}

Result<bool> RangeRemoval::has_keys(const Moment& moment, std::string_view lower,
                                    std::string_view upper) {
  TreeCursor cursor(reader_, moment, std::string(lower), std::string(upper));
  const bool found = cursor.seek(lower);
  DELTALEAF_TRY(cursor.status());
  return found;
}

}  // namespace deltaleaf::internal
