#include "commit/read_check.h"

#include "base/errors.h"

namespace deltaleaf::internal {

ReadCheck::~ReadCheck() {
  committer_.with_recent_writes([&](RecentWrites& recent, Sequence) { recent.remove(watch_); });
}

Result<Sequence> ReadCheck::find_conflict(const Moment& read_at) {
  Sequence watched_from = Sequence::none;
  const auto batches = committer_.with_recent_writes([&](RecentWrites& recent, Sequence newest) {
    watched_from = newest;
    recent.add(watch_);
    return recent.batches_since(read_at.sequence);
  });
  if (batches) {
    for (const Shared<RecentWrites::Batch>& batch : *batches) {
      const Sequence other = batch->find_conflict(watch_.reads, read_at.sequence);
      if (other != Sequence::none) return other;
    }
    return Sequence::none;
  }
  DELTALEAF_TRY(committer_.show_through(watched_from));
  const Timeline::Registration now(timeline_);
  for (const RangeSet::Range& range : watch_.reads.ranges()) {
    const Result<bool> changed = differ(range, read_at, now.moment());
    DELTALEAF_TRY(changed);
    if (*changed) return now.moment().sequence;
  }
  return Sequence::none;
}

Result<bool> ReadCheck::differ(const RangeSet::Range& range, const Moment& before,
                               const Moment& now) {
  TreeCursor old_keys(reader_, before, range.first, range.second);
  TreeCursor new_keys(reader_, now, range.first, range.second);
  bool has_old = old_keys.seek(range.first);
  bool has_new = new_keys.seek(range.first);
  for (; has_old && has_new; has_old = old_keys.next(), has_new = new_keys.next()) {
    Result<bool> changed = differ(old_keys, new_keys);
    if (!changed || *changed) return changed;
  }
  DELTALEAF_TRY(old_keys.status());
  DELTALEAF_TRY(new_keys.status());
  return has_old != has_new;
}

// Shrinking the store moves large values, and a rebase folds operands, without changing them.
Result<bool> ReadCheck::differ(const TreeCursor& before, const TreeCursor& now) {
  const Record& old_record = before.record();
  const Record& new_record = now.record();
  if (old_record.key != new_record.key || expiry_of(old_record) != expiry_of(new_record))
    return true;
  if (old_record.kind == new_record.kind) {
    if (old_record.value == new_record.value) return false;
    if (old_record.kind == Kind::put) return true;
    if (old_record.kind == Kind::put_large &&
        LargeValueRef::decode(old_record.value).checksum !=
            LargeValueRef::decode(new_record.value).checksum) {
      return true;
    }
  }
  std::string old_value;
  std::string new_value;
  Status read = reader_.read_value(before.moment(), old_record, old_value);
  if (read) read = reader_.read_value(now.moment(), new_record, new_value);
  if (failed_with(read, ErrorCode::merge_failed)) return true;
  DELTALEAF_TRY(read);
  return old_value != new_value;
}

}  // namespace deltaleaf::internal
