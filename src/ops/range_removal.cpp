#include "ops/range_removal.h"

#include "format/changes.h"
#include "format/stored_key.h"
#include "tree/read/catalog.h"
#include "tree/read/inner_walk.h"
#include "tree/read/tree_cursor.h"

namespace deltaleaf::internal {

namespace {

// What the flushes for a range have to read, besides its inner nodes.
class NeededLeaves final : public InnerWalk::Visitor {
 public:
  explicit NeededLeaves(Fences range) : range_(range) {}

  std::vector<LeafRef> leaves;
  std::vector<NodeRef> logged_twigs;
  /// Twigs of whose logs only that is read.
  std::vector<NodeRef> summaries;

 private:
  void segment(const Segment&) override {}

  bool enters(const NodeRef& node, unsigned, Fences fences) override {
    if (node.log.empty()) return true;
    if (node.log.large_blocks != 0 || !range_.covers(fences)) {
      logged_twigs.push_back(node);
    } else if (node.log.is_packed()) {
      summaries.push_back(node);
    }
    return true;
  }

  void leaf(const LeafRef& leaf, Fences fences, Fences) override {
    if (leaf.may_own_large_values || !range_.covers(fences)) leaves.push_back(leaf);
  }

  const Fences range_;
};

}  // namespace

// Once it returns, every earlier commit is visible and no other can come.
Result<WriterExclusion::Hold> RangeRemoval::stop_writers() {
  Result<WriterExclusion::Hold> exclusion = parts_.committer.exclusion().acquire();
  DELTALEAF_TRY(exclusion);
  DELTALEAF_TRY(parts_.committer.show_through(parts_.timeline.last()));
  return exclusion;
}

Status RangeRemoval::remove_range(Tree tree, const KeyRange& range) {
  DELTALEAF_TRY(parts_.tree.storage().state.check_writable());
  const auto [begin, end] = whole_range(tree, range);
  if (begin != end) return remove(tree, {begin, end}, {});
  DELTALEAF_TRY(check_still_there(tree));
  return parts_.committer.make_durable(parts_.timeline.last());
}

Status RangeRemoval::drop_tree(std::string_view name) {
  DELTALEAF_TRY(parts_.tree.storage().state.check_writable());
  const Result<Tree> tree =
      find_tree(reader_, Timeline::Registration(parts_.timeline).moment(), name);
  DELTALEAF_TRY(tree);
  const TreePrefix prefix(*tree);
  const std::string end = prefix.end();
  const Fences range{prefix.view(), end};
  std::vector<std::string> keys{tree_id_key(*tree), tree_name_key(name)};
  TreeRules& rules = parts_.tree.rules;
  if (rules.features().has_operands) keys.push_back(operator_key(*tree));
  const Result<std::size_t> twigs = parts_.tree.load_paths(range, writer_.max_range_twigs());
  if (!twigs || *twigs <= writer_.max_range_twigs() || parts_.tree.storage().state.is_full()) {
    return remove(*tree, range, keys);
  }

  std::string changes;
  for (const std::string& key : keys) append_change(changes, {}, {key, {}, Kind::remove});
  append_change(changes, {}, {hidden_key(*tree), {}});
  rules.begin_hiding();
  DELTALEAF_TRY(
      writer_.write_surveyed(changes, {.trees = {*tree}}, {.drops_tree = true, .sync = true}, {}));
  // The tree is gone. If this fails, the next open gives the rest of its space back.
  static_cast<void>(catch_bad_alloc([&] { return drop_hidden(*tree); }));
  return {};
}

Status RangeRemoval::drop_hidden(Tree tree) {
  tree_is_hidden_ = true;
  const TreePrefix prefix(tree);
  const std::string end = prefix.end();
  std::string begin(prefix.view());
  while (true) {
    Result<std::string> next = parts_.tree.end_of_twigs(begin, writer_.max_range_twigs() / 2);
    if (!next || next->empty() || *next >= end) break;
    DELTALEAF_TRY(remove(tree, {begin, *next}, {}));
    begin = std::move(*next);
  }
  DELTALEAF_TRY(remove(tree, {begin, end}, std::array{hidden_key(tree)}));
  parts_.tree.rules.end_hiding(parts_.timeline.last());
  return {};
}

Status RangeRemoval::drop_all_hidden() {
  TreeRules& rules = parts_.tree.rules;
  if (!rules.features().has_hidden_trees) return {};
  rules.begin_hiding();
  const Result<std::vector<Tree>> trees =
      list_hidden_trees(reader_, Timeline::Registration(parts_.timeline).moment());
  DELTALEAF_TRY(trees);
  for (std::size_t i = 0; i < trees->size(); ++i) rules.begin_hiding();
  rules.end_hiding(Sequence::none);
  for (const Tree tree : *trees) {
    DELTALEAF_TRY(parts_.tree.storage().state.check_writable());
    DELTALEAF_TRY(drop_hidden(tree));
  }
  return {};
}

Status RangeRemoval::check_still_there(Tree tree) {
  return tree_is_hidden_
             ? Status{}
             : check_tree_exists(reader_, Timeline::Registration(parts_.timeline).moment(), tree);
}

Status RangeRemoval::remove(Tree tree, Fences range, std::span<const std::string> keys) {
  const Result<bool> committed = commit_as_delta(range, keys);
  if (!committed || *committed) return committed.status();

  const Result<WriterExclusion::Hold> exclusion = stop_writers();
  DELTALEAF_TRY(exclusion);
  DELTALEAF_TRY(check_still_there(tree));
  const bool was_full = parts_.tree.storage().state.is_full();
  Status dropped = drop_leaves(tree, range, keys);
  if (was_full || !failed_with(dropped, ErrorCode::no_space)) return dropped;
  // Now it has the reserve, and writes only the leaves at its edges.
  parts_.full.note();
  return drop_leaves(tree, range, keys);
}

Result<bool> RangeRemoval::commit_as_delta(Fences range, std::span<const std::string> keys) {
  const Storage& storage = parts_.tree.storage();
  std::string changes;
  append_range_removal(changes, range.lower, range.upper);
  for (const std::string& key : keys) append_change(changes, {}, {key, {}, Kind::remove});
  Commit terms{.drops_tree = !keys.empty(), .sync = true};
  Result<Writer::Shape> shape = writer_.survey(changes, terms, Writer::Source::caller);
  Status status = shape.status();
  if (status && (!shape->fits || storage.state.is_full())) return false;
  if (status) status = check_sound(range);
  if (!status)
    return storage.disk.is_local_damage(status, storage.pool) ? Result<bool>(false) : status;

  if (tree_is_hidden_) shape->trees.clear();
  bool accepted = false;
  terms.accepted = &accepted;
  status = writer_.write_surveyed(changes, *shape, terms, {});
  if (status && shape->twigs != 0) give_space_back();
  if (status) return true;
  const bool refused = failed_with(status, ErrorCode::no_space) ||
                       storage.disk.is_local_damage(status, storage.pool);
  return refused && !accepted ? Result<bool>(false) : status;
}

// The device may be nearly full, and the caller's next put need the room. The commit stands anyway.
void RangeRemoval::give_space_back() {
  static_cast<void>(catch_bad_alloc([&]() -> Status {
    DELTALEAF_TRY(parts_.scheduler.flush_cut_off(parts_.timeline.visible()));
    if (!parts_.checkpointer.due()) return {};
    const CheckpointLock lock = parts_.checkpointer.lock();
    const std::optional<CheckpointDepth> depth = parts_.checkpointer.due();
    return depth ? parts_.checkpointer.checkpoint(lock, *depth) : Status{};
  }));
}

// A flush reads these later, and could not drop them if they were damaged.
Status RangeRemoval::check_sound(Fences range) {
  NeededLeaves needed(range);
  ReadPath& path = reader_.path();
  const Epochs::Guard blocks = path.storage.reclaimer.protect_blocks();
  DELTALEAF_TRY(InnerWalk(path, range, needed).run());
  for (const NodeRef& twig : needed.summaries) {
    DELTALEAF_TRY(read_logged_twig(path.storage, twig));
  }
  for (const NodeRef& twig : needed.logged_twigs) {
    const Result<LoggedTwig> read = read_logged_twig(path.storage, twig);
    DELTALEAF_TRY(read);
    const Buffer buffer =
        Buffer::of_blocks(path.storage.pool, path.storage.pool.plan().transfer / kBlockSize);
    DELTALEAF_TRY(read_delta_blocks(path.storage, delta_blocks_of(*read->summary, twig),
                                    buffer.span(), [](auto...) { return Status{}; }));
  }
  for (const LeafRef& leaf : needed.leaves) {
    if (path.storage.cache.hold(NodeId::of(leaf))) continue;
    DELTALEAF_TRY(path.loader.read_leaf(leaf, !leaf.may_own_large_values));
  }
  return {};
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
  Result<std::vector<Tree>> named = list_tree_ids(reader_, moment);
  if (named && parts_.tree.rules.features().has_hidden_trees) {
    const Result<std::vector<Tree>> hidden = list_hidden_trees(reader_, moment);
    if (!hidden) return wide;
    named->insert(named->end(), hidden->begin(), hidden->end());
  }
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
