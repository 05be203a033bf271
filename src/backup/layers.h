#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backup/folder.h"
#include "format/backup_records.h"

namespace deltaleaf::internal {

/// The open files of one layer.
struct OpenLayer {
  static Result<OpenLayer> open(const BackupFolder& folder, const BackupPart& part,
                                const BackupLayer& layer);

  std::unique_ptr<FrameReader> keys;
  std::unique_ptr<FrameReader> values;
  std::unique_ptr<BackupRecordReader> records;
};

/// Walks the records that a part's layers come to.
class LayerMerge {
 public:
  static Result<LayerMerge> open(const BackupFolder& folder, const BackupPart& part);

  /// Goes to the first record at or after `key`. It never goes back.
  Status advance_to(std::string_view key);
  Status next();
  /// The layer that is on the record, which is no remove. Null after the last.
  [[nodiscard]] BackupRecordReader* current() const { return current_; }

 private:
  Status pass_current_key();
  Status settle_on_record();

  // Oldest first.
  std::vector<OpenLayer> layers_;
  BackupRecordReader* current_ = nullptr;
};

}  // namespace deltaleaf::internal
