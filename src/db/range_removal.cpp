#include "db/range_removal.h"

#include "db/catalog.h"
#include "db/overhaul.h"
#include "db/writes.h"
#include "format/changes.h"
#include "format/stored_key.h"
#include "tree/tree_cursor.h"

namespace deltaleaf::internal {
namespace {

// Once it returns, every earlier commit is visible and no other can come.
Result<std::unique_ptr<Committer::Gate>> stop_writers(Engine& engine) {
  Result<std::unique_ptr<Committer::Gate>> gate = Committer::Gate::close(engine.committer);
  DELTALEAF_TRY(gate);
  DELTALEAF_TRY(engine.committer.await_synced_commits());
  engine.timeline.publish(engine.timeline.last());
  return gate;
}

// A range within two leaves has no leaf to drop whole, and a batch of removes costs far less than
// two checkpoints. Nothing if the range is larger.
Result<std::optional<std::string>> as_removes(Engine& engine, Fences range) {
  const Timeline::Registration now(engine.timeline);
  std::string reach(range.lower);
  for (int leaf = 0; leaf < 2 && range.below_upper(reach); ++leaf) {
    const Result<Reader::LeafPlace> place = engine.reader.find_leaf(now.moment(), reach);
    DELTALEAF_TRY(place);
    reach = place->upper.empty() ? range.upper : place->upper;
  }
  if (range.below_upper(reach)) return std::nullopt;

  std::string changes;
  TreeCursor cursor(engine.reader, now.moment(), std::string(range.lower),
                    std::string(range.upper));
  for (bool valid = cursor.seek(range.lower); valid; valid = cursor.next()) {
    append_change(changes, {}, {cursor.record().key, {}, Kind::remove});
    if (changes.size() > std::min(max_batch_size(engine) / 4, kMiB)) return std::nullopt;
  }
  DELTALEAF_TRY(cursor.status());
  return changes;
}

// Removes the range and applies `also`, as one commit.
Status remove(Engine& engine, std::unique_ptr<Committer::Gate> gate, Fences range,
              const std::string& also) {
  const Commit terms{.sync = true, .through_gate = true};
  const Result<std::optional<std::string>> removes = as_removes(engine, range);
  DELTALEAF_TRY(removes);
  if (*removes) {
    const std::string changes = **removes + also;
    const Status status = changes.empty() ? engine.committer.make_durable(engine.timeline.last())
                                          : write_changes(engine, changes, terms, false);
    if (!also.empty()) engine.committer.forget_trees();
    return status;
  }
  const Result<std::unique_ptr<Overhaul>> overhaul = Overhaul::begin(engine, std::move(gate));
  DELTALEAF_TRY(overhaul);
  DELTALEAF_TRY((*overhaul)->operate(range, {.erase = range}));
  if (!also.empty()) {
    DELTALEAF_TRY(write_changes(engine, also, terms, false));
  }
  return (*overhaul)->commit();
}

}  // namespace

Status remove_range(Engine& engine, Tree tree, const KeyRange& range) {
  Result<std::unique_ptr<Committer::Gate>> gate = stop_writers(engine);
  DELTALEAF_TRY(gate);
  DELTALEAF_TRY(
      check_tree_exists(engine.reader, Timeline::Registration(engine.timeline).moment(), tree));
  const TreePrefix prefix(tree);
  const std::string begin = prefix.with(range.begin);
  const std::string end = range.end ? prefix.with(*range.end) : prefix.end();
  return remove(engine, std::move(*gate), {begin, std::max(begin, end)}, {});
}

Status drop_tree(Engine& engine, std::string_view name) {
  Result<std::unique_ptr<Committer::Gate>> gate = stop_writers(engine);
  DELTALEAF_TRY(gate);
  const Result<Tree> tree =
      find_tree(engine.reader, Timeline::Registration(engine.timeline).moment(), name);
  DELTALEAF_TRY(tree);
  const TreePrefix prefix(*tree);
  return remove(engine, std::move(*gate), {prefix.view(), prefix.end()},
                changes_to_drop_tree(name, *tree));
}

}  // namespace deltaleaf::internal
