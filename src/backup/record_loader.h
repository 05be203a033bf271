#pragma once

#include "engine/copy.h"
#include "format/backup_records.h"

namespace deltaleaf::internal {

/// Puts a backup's records, in key order, into a new store.
class RecordLoader {
 public:
  /// It leaves out what had expired by `time`, and the keys of hidden trees.
  RecordLoader(const Storage& target, BulkLoad& load, Time time)
      : target_(target), load_(load), time_(time) {}

  /// Takes the record that `in` is on, and reads its large values.
  Status take(BackupRecordReader& in);

 private:
  Result<LargeValueRef> load_value(BackupRecordReader& in, const LargeValueRef& value);
  Result<std::string> shorten(std::string_view steps);

  const Storage& target_;
  BulkLoad& load_;
  const Time time_;
  HiddenKeys hidden_;
};

}  // namespace deltaleaf::internal
