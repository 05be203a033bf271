#include "runtime/writer.h"

#include <algorithm>

#include "base/errors.h"
#include "format/changes.h"
#include "format/stored_key.h"
#include "space/large_values.h"

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kChangeOverhead = 16;

Error too_large(std::string_view what, std::size_t size, std::size_t limit) {
  return {ErrorCode::too_large, "the " + std::string(what) + " has " + std::to_string(size) +
                                    " bytes, and the limit is " + std::to_string(limit)};
}

}  // namespace

Result<LargeValueRef> Writer::store_large_value(std::string_view value) {
  const auto write = [&] {
    return write_large_value(storage_.disk, storage_.space, storage_.pool, value);
  };
  Result<LargeValueRef> ref = write();
  // Values that were removed or replaced may still hold the space.
  if (!ref && ref.error().code() == ErrorCode::no_space &&
      checkpointer_.checkpoint(checkpointer_.lock(), CheckpointDepth::full)) {
    ref = write();
  }
  if (ref) checkpointer_.count_large_value(ref->run().blocks);
  return ref;
}

// `for_each` gives each change, as a prefix and a record, to its argument.
template <class ForEach>
Status Writer::commit_with_large_values(Commit commit, ForEach for_each) {
  DELTALEAF_TRY(storage_.state.check_writable());
  if (storage_.state.is_full()) {
    DELTALEAF_TRY(pacer_.admit(0, true));
  }
  std::string changes;
  std::vector<Run> written;
  const auto add = [&](std::string_view prefix, const Record& change) -> Status {
    if (!is_large(change.value)) {
      append_change(changes, prefix, change);
      return {};
    }
    const Result<LargeValueRef> ref = store_large_value(change.value);
    DELTALEAF_TRY(ref);
    written.push_back(ref->run());
    append_change(changes, prefix, {change.key, ref->encoded(), Kind::put_large});
    return {};
  };
  bool accepted = false;
  Status status = catch_bad_alloc([&] {
    DELTALEAF_TRY(for_each(add));
    commit.changes = changes;
    commit.has_large_values = true;
    return driver_.commit(commit, accepted);
  });
  if (!accepted) storage_.space.discard(written);
  return status;
}

Status check_sizes(std::string_view key, std::string_view value) {
  if (key.size() > kMaxKeySize) return too_large("key", key.size(), kMaxKeySize);
  if (value.size() > kMaxValueSize) return too_large("value", value.size(), kMaxValueSize);
  return {};
}

std::size_t Writer::max_batch_size() const {
  return std::min(storage_.pool.plan().largest_batch, kMaxCommitSize);
}

std::size_t Writer::batch_share(std::string_view key, std::string_view value) const {
  return key.size() + kChangeOverhead + (is_large(value) ? sizeof(LargeValueRef) : value.size());
}

Error Writer::batch_too_large() const {
  return {ErrorCode::too_large,
          "the batch passes its limit of " + std::to_string(max_batch_size()) +
              " bytes; split it, raise the memory budget, or use a BulkLoader"};
}

Status Writer::write_one(Tree tree, const Record& change, Commit terms) {
  DELTALEAF_TRY(check_sizes(change.key, change.value));
  const TreePrefix prefix(tree);
  terms.user_bytes = change.key.size() + change.value.size();
  terms.has_puts = change.kind != Kind::remove;
  if (tree != Tree{} && !terms.is_exclusive) terms.trees = {&tree, 1};
  if (is_large(change.value)) [[unlikely]] {
    return commit_with_large_values(terms, [&](auto add) { return add(prefix.view(), change); });
  }
  std::array<char, 2 * kMaxVarintSize + kMaxStoredKeySize + kMaxInlineValueSize> bytes;
  terms.changes = {bytes.data(), store_change(bytes.data(), prefix.view(), change)};
  bool accepted = false;
  return driver_.commit(terms, accepted);
}

Status Writer::write_changes(std::string_view changes, Commit terms, bool check_trees) {
  std::vector<Tree> trees;
  std::size_t size = 0;
  bool has_large = false;
  Record change;
  for (ChangeReader reader(changes); reader.next(change);) {
    terms.has_puts |= change.kind != Kind::remove;
    terms.has_large_values |= change.kind == Kind::put_large;
    has_large |= is_large(change.value);
    const std::optional<UserKey> user = split_stored_key(change.key);
    if (!user) continue;
    terms.user_bytes += user->key.size() + change.value.size();
    if (!check_trees) continue;
    size += batch_share(user->key, change.value);
    if (size > max_batch_size()) return batch_too_large();
    if (user->tree != Tree{} && (trees.empty() || trees.back() != user->tree)) {
      trees.push_back(user->tree);
    }
  }
  std::ranges::sort(trees, {}, &Tree::id);
  trees.erase(std::unique(trees.begin(), trees.end()), trees.end());
  terms.trees = trees;
  if (has_large) {
    return commit_with_large_values(terms, [&](auto add) -> Status {
      for (ChangeReader reader(changes); reader.next(change);) {
        DELTALEAF_TRY(add({}, change));
      }
      return {};
    });
  }
  terms.changes = changes;
  bool accepted = false;
  return driver_.commit(terms, accepted);
}

}  // namespace deltaleaf::internal
