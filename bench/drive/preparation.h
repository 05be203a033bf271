#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "deltaleaf/device.h"
#include "drive/instruments.h"
#include "drive/target/target.h"
#include "meter/drive.h"

namespace deltaleaf::bench::drive {

/// Gives every job the same drive to start from: free of the last job, and as full as was asked.
class Preparation {
 public:
  /// Refuses a device that may not be overwritten, and a fill that makes no sense. Never writes.
  Preparation(Target target, const DriveSettings& settings);

  /// Also fills and ages the drive, unless that is done. `flash` limits the fill on a drive that
  /// offers more addresses than it has flash.
  void run(const std::optional<PhysicalSpace>& flash);

  /// What is known of a raw device from having discarded and filled it.
  [[nodiscard]] const std::optional<Fullness>& fullness() const { return fullness_; }

 private:
  /// What a drive has been filled with. Jobs that sweep the percentage take turns on one drive, so
  /// all preparations of a path share it.
  struct Fill {
    unsigned percent = 0;
    BlockRange blocks;
    std::shared_ptr<Device> file;
  };

  static std::shared_ptr<Fill> fill_of(const std::string& path);
  void prepare_block_device(std::uint64_t flash_bytes);
  void fill_directory(std::uint64_t flash_bytes);

  Target target_;
  unsigned percent_;
  std::shared_ptr<Fill> fill_;
  std::optional<Fullness> fullness_;
};

}  // namespace deltaleaf::bench::drive
