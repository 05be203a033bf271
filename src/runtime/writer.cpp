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
    LargeValueTarget target = storage_.for_large_values();
    target.is_new_data = true;
    return write_large_value(target, value);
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

// The changes of a commit in their final form.
class Writer::Rewritten {
 public:
  std::string changes;
  std::vector<Run> large_values;
};

void Writer::decide_expiry(Tree tree, Step& step, const Step& expiry) {
  if (!asks_for_expiry(step)) {
    step.until = expiry.until;
    step.at = expiry.at;
  }
  if (!asks_for_expiry(step) && tree_.rules.has_ttl()) step.at = ttl_of(tree_.rules.of(tree).ttl);
  start_ttl(step, clock_);
  step.at = 0;
}

Status Writer::add_step(Rewritten& to, std::string_view whole_key, Step step) {
  const bool is_plain = step.type == Step::Type::put && step.until == kNever;
  LargeValueRef large;
  if (step.bytes.size() + (is_plain ? 0 : kMaxStepOverhead) >
      storage_.geometry.max_inline_value()) {
    if (to.large_values.empty()) {
      DELTALEAF_TRY(storage_.state.is_full() ? pacer_.admit(0, true)
                                             : storage_.state.check_writable());
    }
    const Result<LargeValueRef> ref = store_large_value(step.bytes);
    DELTALEAF_TRY(ref);
    large = *ref;
    to.large_values.push_back(large.run());
    step.bytes = large.encoded();
    step.is_large = true;
  }
  std::string stored;
  if (long_keys_.head_of(whole_key)) {
    whole_key = stored =
        append_links(to.changes, long_keys_, whole_key, step.until, clock_.latest());
  }
  append_step_change(to.changes, {}, whole_key, step);
  return {};
}

template <class Fill>
Status Writer::commit_rewritten(Commit commit, Fill fill) {
  Rewritten rewritten;
  bool accepted = false;
  if (commit.accepted == nullptr) commit.accepted = &accepted;
  Status status = catch_bad_alloc([&] {
    DELTALEAF_TRY(fill(rewritten));
    commit.changes = rewritten.changes;
    commit.has_large_values = !rewritten.large_values.empty();
    return driver_.commit(commit);
  });
  if (!*commit.accepted && !rewritten.large_values.empty())
    storage_.space.discard(rewritten.large_values);
  return status;
}

Status check_sizes(std::string_view key, std::string_view value, std::size_t max_key_size) {
  if (key.size() > max_key_size) return too_large("key", key.size(), max_key_size);
  if (value.size() > kMaxValueSize) return too_large("value", value.size(), kMaxValueSize);
  return {};
}

std::size_t Writer::max_batch_size() const {
  return std::min(storage_.pool.plan().largest_batch, kMaxCommitSize);
}

// Each takes a segment and a chunk for its delta, until a flusher has come to it.
std::size_t Writer::max_range_twigs() const {
  constexpr std::size_t kBytesPerTwig = 800;
  return max_batch_size() / kBytesPerTwig;
}

Status Writer::write_one(Tree tree, const Record& change, Commit terms) {
  const bool may_expire = tree_.rules.has_ttl() && change.kind == Kind::put;
  if (is_large(change.value) || may_expire || is_long(change.key)) [[unlikely]] {
    return write_step(tree, change.key, {.bytes = change.value}, terms);
  }
  DELTALEAF_TRY(check_sizes(change.key, change.value));
  terms.user_bytes = change.key.size() + change.value.size();
  terms.has_puts = change.kind != Kind::remove;
  if (tree != Tree{}) terms.trees = {&tree, 1};
  std::array<char, 2 * kMaxVarintSize + kMaxStoredKeySize + kMaxInlineValueSize> bytes;
  terms.changes = {bytes.data(), store_change(bytes.data(), TreePrefix(tree).view(), change)};
  return driver_.commit(terms);
}

Status Writer::write_step(Tree tree, std::string_view key, Step step, Commit terms) {
  DELTALEAF_TRY(check_sizes(key, step.bytes));
  DELTALEAF_TRY(survey_step({tree, key}, step, terms, Source::caller));
  if (tree != Tree{} && !terms.skips_wal) terms.trees = {&tree, 1};
  decide_expiry(tree, step, {});
  const TreePrefix prefix(tree);
  const bool is_plain = step.type == Step::Type::put && step.until == kNever;
  if (step.bytes.size() + kMaxStepOverhead > storage_.geometry.max_inline_value() || is_long(key))
      [[unlikely]] {
    return commit_rewritten(terms,
                            [&](Rewritten& to) { return add_step(to, prefix.with(key), step); });
  }
  std::array<char, kMaxInlineValueSize> steps;
  const Record change =
      is_plain ? Record{key, step.bytes}
               : Record{key, {steps.data(), store_step(steps.data(), step)}, Kind::steps};
  std::array<char, 2 * kMaxVarintSize + kMaxStoredKeySize + kMaxInlineValueSize> bytes;
  terms.changes = {bytes.data(), store_change(bytes.data(), prefix.view(), change)};
  return driver_.commit(terms);
}

Status Writer::survey_step(const UserKey& user, const Step& step, Commit& terms, Source source) {
  if (step.type == Step::Type::remove_range) return {};
  terms.user_bytes += user.key.size() + step.bytes.size();
  terms.has_puts |= step.type != Step::Type::remove;
  terms.has_large_values |= step.is_large;
  if (step.type != Step::Type::operand || source == Source::store) return {};
  // So that the commit finds a recent time to give its operands.
  if (!std::exchange(terms.has_operands, true) && tree_.rules.features().expiring_trees != 0)
    clock_.now();
  return source == Source::caller ? settings_.admit_operand(user.tree, step.bytes) : Status{};
}

Result<Writer::Shape> Writer::survey(std::string_view changes, Commit& terms, Source source) {
  Shape shape;
  std::size_t size = 0;
  std::size_t& twigs = shape.twigs;
  Status status;
  Record change;
  for (ChangeReader reader(changes); status && reader.next(change);) {
    const std::optional<UserKey> user = split_stored_key(change.key);
    if (!user) {
      terms.has_puts |= change.kind != Kind::remove;
      continue;
    }
    for_each_step(change, [&](const Step& step) {
      if (status) status = survey_step(*user, step, terms, source);
      size += user->key.size() + kChangeOverhead +
              (is_large(step.bytes) ? sizeof(LargeValueRef) : step.bytes.size());
    });
    shape.needs_rewriting |=
        change.kind == Kind::steps || is_large(change.value) || is_long(user->key);
    if (source != Source::caller) continue;
    shape.removes_long_keys |= is_long(user->key) && first_step(change).type == Step::Type::remove;
    if (user->tree != Tree{} && (shape.trees.empty() || shape.trees.back() != user->tree)) {
      shape.trees.push_back(user->tree);
    }
    const std::optional<std::string_view> end = range_end(change);
    if (!end) {
      DELTALEAF_TRY(check_sizes(user->key, {}));
      continue;
    }
    const std::size_t prefix_size = change.key.size() - user->key.size();
    shape.has_long_bounds |= is_long_bound(user->key) || is_long_bound(after(*end, prefix_size));
    if (twigs <= max_range_twigs()) {
      const Result<std::size_t> more = tree_.load_paths({change.key, *end}, max_range_twigs());
      DELTALEAF_TRY(more);
      twigs += *more - 1;
    }
  }
  DELTALEAF_TRY(status);
  std::ranges::sort(shape.trees, {}, &Tree::id);
  shape.trees.erase(std::unique(shape.trees.begin(), shape.trees.end()), shape.trees.end());
  shape.fits = size <= max_batch_size() && twigs <= max_range_twigs();
  shape.needs_rewriting =
      source != Source::store && (shape.needs_rewriting || tree_.rules.has_ttl());
  return shape;
}

Status Writer::write_surveyed(std::string_view changes, const Shape& shape, Commit terms,
                              const Step& expiry) {
  terms.trees = shape.trees;
  if (!shape.needs_rewriting && !asks_for_expiry(expiry)) {
    terms.changes = changes;
    return driver_.commit(terms);
  }
  return commit_rewritten(terms, [&](Rewritten& to) {
    Status status;
    Record change;
    for (ChangeReader reader(changes); status && reader.next(change);) {
      const std::optional<UserKey> user = split_stored_key(change.key);
      if (!user || range_end(change)) {
        append_change(to.changes, {}, change);
        continue;
      }
      for_each_step(change, [&](Step step) {
        if (step.type == Step::Type::remove)
          return append_change(to.changes, {}, {long_keys_.stored(change.key), {}, Kind::remove});
        decide_expiry(user->tree, step, expiry);
        if (status) status = add_step(to, change.key, step);
      });
    }
    return status;
  });
}

Status Writer::write_changes(std::string_view changes, Commit terms, Source source,
                             const Step& expiry) {
  const Result<Shape> shape = survey(changes, terms, source);
  DELTALEAF_TRY(shape);
  return write_surveyed(changes, *shape, terms, expiry);
}

}  // namespace deltaleaf::internal
