#pragma once

#include <optional>
#include <string>

#include "backup/meter.h"
#include "backup/part_files.h"

namespace deltaleaf::internal {

/// Writes all records of some key ranges to new parts, and adds those to a manifest. A part ends
/// with a leaf, and goes on from one range into the next, so that emptied parts do not pile up.
class PartCutter {
 public:
  PartCutter(BackupDraft& draft, const StoreMoment& store, FrameWriter& manifest,
             ProgressMeter& meter);

  /// Unless end_part() has been called, it must start where the last range ended.
  Status add_range(const std::string& lower, const std::string& upper);
  Status end_part();

 private:
  BackupDraft& draft_;
  const StoreMoment& store_;
  FrameWriter& manifest_;
  ProgressMeter& meter_;
  const std::uint64_t part_bytes_;
  // The part that is being written, if it has files.
  BackupPart part_;
  std::optional<PartFiles> files_;
};

}  // namespace deltaleaf::internal
