#include "commit/read_check.h"

#include "base/errors.h"
#include "tree/read/tree_cursor.h"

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
    Result<bool> changed = differ(old_keys.record(), new_keys.record());
    if (!changed || *changed) return changed;
  }
  DELTALEAF_TRY(old_keys.status());
  DELTALEAF_TRY(new_keys.status());
  return has_old != has_new;
}

Result<bool> ReadCheck::differ(const Record& before, const Record& now) {
  if (before.key != now.key || before.kind != now.kind) return true;
  if (before.value == now.value || before.kind != Kind::put_large) return before.value != now.value;
  // Shrinking the store moves large values without changing them.
  const LargeValueRef old_place = LargeValueRef::decode(before.value);
  const LargeValueRef new_place = LargeValueRef::decode(now.value);
  if (old_place.size != new_place.size || old_place.checksum != new_place.checksum) return true;
  std::string old_value;
  std::string new_value;
  DELTALEAF_TRY(reader_.read_large(old_place, old_value));
  DELTALEAF_TRY(reader_.read_large(new_place, new_value));
  return old_value != new_value;
}

}  // namespace deltaleaf::internal
