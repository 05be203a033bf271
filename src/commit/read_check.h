#pragma once

#include "commit/committer.h"
#include "tree/read/reader.h"
#include "tree/read/tree_cursor.h"

namespace deltaleaf::internal {

inline Error conflict_error() {
  return {ErrorCode::conflict, "another commit changed what the transaction read; run it again"};
}

/// Finds out whether an old transaction's reads still hold, while other commits go on.
///
/// Commits from now on are watched. Earlier ones are searched if they are still remembered. If not,
/// it reads the same ranges again: where they hold the same records, the transaction is as good as
/// one that began now.
class ReadCheck {
 public:
  ReadCheck(Committer& committer, Timeline& timeline, Reader& reader, const RangeSet& reads)
      : committer_(committer), timeline_(timeline), reader_(reader), watch_{reads} {}
  ReadCheck(const ReadCheck&) = delete;
  ReadCheck& operator=(const ReadCheck&) = delete;
  ~ReadCheck();

  /// A commit after `read_at` that changed what was read, or Sequence::none.
  Result<Sequence> find_conflict(const Moment& read_at);
  [[nodiscard]] const RecentWrites::Watch& watch() const { return watch_; }

 private:
  Result<bool> differ(const RangeSet::Range& range, const Moment& before, const Moment& now);
  Result<bool> differ(const TreeCursor& before, const TreeCursor& now);

  Committer& committer_;
  Timeline& timeline_;
  Reader& reader_;
  RecentWrites::Watch watch_;
};

}  // namespace deltaleaf::internal
