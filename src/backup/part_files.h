#pragma once

#include "backup/draft.h"
#include "backup/store_moment.h"
#include "format/backup_marks.h"

namespace deltaleaf::internal {

/// The files that one backup writes for one part: a layer, and the marks.
class PartFiles {
 public:
  PartFiles(BackupDraft& draft, const StoreMoment& store)
      : store_(store),
        keys_(draft, BackupFileRef::Holds::keys),
        values_(draft, BackupFileRef::Holds::values),
        marks_(draft, BackupFileRef::Holds::marks),
        records_(keys_.frames(), values_.frames()) {}

  /// For a record that a StoreMoment::Use has got. It adds `weight` to the layer's.
  Status add(const Record& record, std::uint64_t weight);
  /// For one whose large values have only moved. With their new places, they need not be read
  /// again.
  Status add_moved(const Record& record);
  Status add(const LeafMark& mark) { return write_leaf_mark(marks_.frames(), mark); }

  [[nodiscard]] std::uint64_t weight() const { return weight_; }
  /// About what the layer takes so far.
  std::uint64_t bytes() { return keys_.frames().offset() + values_.frames().offset(); }

  /// Gives `part` the marks, and the layer unless that is empty and it has one.
  Status finish(BackupPart& part);

 private:
  const StoreMoment& store_;
  BackupDraft::File keys_;
  BackupDraft::File values_;
  BackupDraft::File marks_;
  BackupRecordWriter records_;
  std::uint64_t weight_ = 0;
};

}  // namespace deltaleaf::internal
