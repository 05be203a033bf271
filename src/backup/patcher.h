#pragma once

#include <optional>

#include "backup/layers.h"
#include "backup/part_files.h"
#include "backup/survey.h"

namespace deltaleaf::internal {

/// Brings a part of the last backup up to date with one more layer. Where the marks do not tell
/// which keys have changed, it compares the store's records with those of the old layers. So a leaf
/// that was only rebased or moved is read, and not written again.
class PartPatcher {
 public:
  /// `part` has the layers that are to stay.
  PartPatcher(BackupDraft& draft, const StoreMoment& store, BackupPart part);

  /// With `trusts_marks`, those describe just these layers. It gives nothing if so much has changed
  /// that the part is better written anew.
  Result<std::optional<BackupPart>> run(bool trusts_marks);

 private:
  Status walk_leaves(LeafMarkReader* old_marks);
  Status add_changes(const LeafSurvey::Changes& changes);
  Status compare_range(const std::string& lower, const std::string& upper);
  Status compare_record(const Record& record, BackupRecordReader* old);
  /// The old size is 0 if it is not known.
  Status add_change(const Record& record, std::uint64_t old_size);

  const BackupFolder& folder_;
  const StoreMoment& store_;
  BackupPart part_;
  const std::uint64_t most_weight_;
  PartFiles files_;
  // Opened when the first comparison needs it.
  std::optional<LayerMerge> old_records_;
  bool marks_differ_ = false;
  bool is_outgrown_ = false;
};

}  // namespace deltaleaf::internal
