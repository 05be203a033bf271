#include "db/writes.h"

#include <algorithm>

#include "base/errors.h"
#include "db/engine.h"
#include "format/changes.h"
#include "format/stored_key.h"
#include "store/large_values.h"

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kChangeOverhead = 16;

Error too_large(std::string_view what, std::size_t size, std::size_t limit) {
  return {ErrorCode::too_large, "the " + std::string(what) + " has " + std::to_string(size) +
                                    " bytes, and the limit is " + std::to_string(limit)};
}

bool is_large(const Engine& engine, const Record& change) {
  return change.value.size() > engine.geometry.max_inline_value();
}

Result<LargeValueRef> store_large_value(Engine& engine, std::string_view value) {
  const auto write = [&] {
    return write_large_value(engine.disk, engine.space, engine.pool, value);
  };
  Result<LargeValueRef> ref = write();
  // Values that were removed or replaced may still hold the space.
  if (!ref && ref.error().code() == ErrorCode::no_space &&
      engine.checkpointer.checkpoint(engine.checkpointer.take_turn(), Checkpointer::Depth::full)) {
    ref = write();
  }
  if (ref) engine.checkpointer.count_large_value(ref->run().blocks);
  return ref;
}

// `for_each` gives each change, as a prefix and a record, to its argument.
template <class ForEach>
Status commit_with_large_values(Engine& engine, Commit commit, ForEach for_each) {
  DELTALEAF_TRY(engine.check_writable());
  if (engine.full.is_full()) {
    DELTALEAF_TRY(engine.upkeep.admit_put());
  }
  std::string changes;
  std::vector<Run> written;
  Status status = for_each([&](std::string_view prefix, const Record& change) -> Status {
    if (!is_large(engine, change)) {
      append_change(changes, prefix, change);
      return {};
    }
    const Result<LargeValueRef> ref = store_large_value(engine, change.value);
    DELTALEAF_TRY(ref);
    written.push_back(ref->run());
    append_change(changes, prefix, {change.key, ref->encoded(), Kind::put_large});
    return {};
  });
  commit.changes = changes;
  commit.has_large_values = true;
  bool accepted = false;
  if (status) status = engine.committer.commit(commit, accepted);
  if (!accepted) engine.space.discard(written);
  return status;
}

}  // namespace

Status check_sizes(std::string_view key, std::string_view value) {
  if (key.size() > kMaxKeySize) return too_large("key", key.size(), kMaxKeySize);
  if (value.size() > kMaxValueSize) return too_large("value", value.size(), kMaxValueSize);
  return {};
}

std::size_t max_batch_size(const Engine& engine) {
  return std::min(engine.options.memory_budget / 4, kMaxCommitSize);
}

std::size_t batch_share(const Engine& engine, std::string_view key, std::string_view value) {
  return key.size() + kChangeOverhead +
         (is_large(engine, {key, value}) ? sizeof(LargeValueRef) : value.size());
}

Error batch_too_large(const Engine& engine) {
  return {ErrorCode::too_large,
          "the batch passes its limit of " + std::to_string(max_batch_size(engine)) +
              " bytes; split it, raise the memory budget, or use a BulkLoader"};
}

Status write_one(Engine& engine, Tree tree, const Record& change, Commit terms) {
  DELTALEAF_TRY(check_sizes(change.key, change.value));
  const TreePrefix prefix(tree);
  terms.user_bytes = change.key.size() + change.value.size();
  terms.has_puts = change.kind != Kind::remove;
  if (tree != Tree{} && !terms.through_gate) terms.trees = {&tree, 1};
  if (is_large(engine, change)) [[unlikely]] {
    return commit_with_large_values(engine, terms,
                                    [&](auto add) { return add(prefix.view(), change); });
  }
  std::array<char, 2 * kMaxVarintSize + kMaxStoredKeySize + kMaxInlineValueSize> bytes;
  terms.changes = {bytes.data(), store_change(bytes.data(), prefix.view(), change)};
  bool accepted = false;
  return engine.committer.commit(terms, accepted);
}

Status write_changes(Engine& engine, std::string_view changes, Commit terms, bool check_trees) {
  std::vector<Tree> trees;
  std::size_t size = 0;
  bool has_large = false;
  Record change;
  for (ChangeReader reader(changes); reader.next(change);) {
    terms.has_puts |= change.kind != Kind::remove;
    terms.has_large_values |= change.kind == Kind::put_large;
    has_large |= is_large(engine, change);
    const std::optional<UserKey> user = split_stored_key(change.key);
    if (!user) continue;
    terms.user_bytes += user->key.size() + change.value.size();
    if (!check_trees) continue;
    size += batch_share(engine, user->key, change.value);
    if (size > max_batch_size(engine)) return batch_too_large(engine);
    if (user->tree != Tree{} && (trees.empty() || trees.back() != user->tree)) {
      trees.push_back(user->tree);
    }
  }
  std::ranges::sort(trees, {}, &Tree::id);
  trees.erase(std::unique(trees.begin(), trees.end()), trees.end());
  terms.trees = trees;
  if (has_large) {
    return commit_with_large_values(engine, terms, [&](auto add) -> Status {
      for (ChangeReader reader(changes); reader.next(change);) {
        DELTALEAF_TRY(add({}, change));
      }
      return {};
    });
  }
  terms.changes = changes;
  bool accepted = false;
  return engine.committer.commit(terms, accepted);
}

}  // namespace deltaleaf::internal
