#include "deltaleaf/write_batch.h"

#include "format/asked_expiry.h"
#include "format/changes.h"
#include "format/stored_key.h"
#include "runtime/writer.h"

namespace deltaleaf {

namespace {

using internal::Step;

void add(std::string& changes, Status& refusal, Tree tree, const internal::Record& change) {
  if (refusal) refusal = internal::check_sizes(change.key, change.value, kMaxLongKeySize);
  if (refusal) internal::append_change(changes, internal::TreePrefix(tree).view(), change);
}

void add(std::string& changes, Status& refusal, Tree tree, std::string_view key, Step step,
         const Expiry& expiry) {
  if (refusal) refusal = internal::check_sizes(key, step.bytes, kMaxLongKeySize);
  if (refusal) refusal = internal::ask_for(expiry, step);
  if (refusal) internal::append_step_change(changes, internal::TreePrefix(tree).view(), key, step);
}

WriteBatch::Change change_of(const internal::Record& record) {
  using Type = WriteBatch::Change::Type;
  const internal::UserKey user = *internal::split_stored_key(record.key);
  const Step step = internal::first_step(record);
  if (step.type != Step::Type::remove_range) {
    const Type type = step.is_open()                 ? Type::merge
                      : step.type == Step::Type::put ? Type::put
                                                     : Type::remove;
    return {type, user.tree, user.key, step.bytes, std::nullopt, internal::asked_of(step)};
  }
  WriteBatch::Change range{Type::remove_range, user.tree, user.key};
  const internal::TreePrefix prefix(user.tree);
  if (step.bytes.starts_with(prefix.view())) range.end = step.bytes.substr(prefix.view().size());
  return range;
}

}  // namespace

void WriteBatch::put(Tree tree, std::string_view key, std::string_view value) {
  add(changes_, refusal_, tree, {key, value, internal::Kind::put});
  ++count_;
}

void WriteBatch::put(Tree tree, std::string_view key, std::string_view value,
                     const Expiry& expiry) {
  add(changes_, refusal_, tree, key, {.bytes = value}, expiry);
  ++count_;
}

void WriteBatch::merge(Tree tree, std::string_view key, std::string_view operand,
                       const Expiry& expiry) {
  add(changes_, refusal_, tree, key, {Step::Type::operand, operand}, expiry);
  ++count_;
}

void WriteBatch::remove(Tree tree, std::string_view key) {
  add(changes_, refusal_, tree, {key, {}, internal::Kind::remove});
  ++count_;
}

// One without keys is no change, and so is not counted.
void WriteBatch::remove_range(Tree tree, const KeyRange& range) {
  const auto [begin, end] = internal::whole_range(tree, range);
  if (begin == end) return;
  if (refusal_) internal::append_range_removal(changes_, begin, end);
  ++count_;
}

void WriteBatch::append(const WriteBatch& other) {
  changes_ += other.changes_;
  count_ += other.count_;
  if (refusal_) refusal_ = other.refusal_;
}

Status WriteBatch::for_each(const std::function<void(const Change&)>& visit) const {
  DELTALEAF_TRY(refusal_);
  internal::Record record;
  for (internal::ChangeReader reader(changes_); reader.next(record);) visit(change_of(record));
  return {};
}

void WriteBatch::clear() {
  changes_.clear();
  count_ = 0;
  refusal_ = {};
}

}  // namespace deltaleaf
