#pragma once

#include "memory/pool.h"
#include "space/disk.h"
#include "space/space.h"

namespace deltaleaf::internal {

/// Ballast that is thrown overboard when the device is full, so that removes and a checkpoint can
/// go through. It is random bytes, because zeros would reserve nothing on a compressing drive.
class Reserve {
 public:
  /// With `maybe_hollow`, the run may have been released, and trimmed, before a crash.
  Reserve(Disk& disk, Space& space, Pool& pool, Run run, bool maybe_hollow)
      : disk_(disk), space_(space), pool_(pool), run_(run), maybe_hollow_(maybe_hollow) {}

  /// Writes new ballast of about `bytes`, unless what it has is within a factor of two.
  Status keep(std::uint64_t bytes);
  /// Gives the space back.
  void release();
  /// How often that has freed anything.
  [[nodiscard]] std::uint64_t releases() const { return releases_; }
  [[nodiscard]] Run run();
  /// Whether it has one that still holds its bytes. It reads the device.
  [[nodiscard]] bool is_solid();

 private:
  Status replace(std::uint64_t blocks);
  Status fill(Run run);

  Disk& disk_;
  Space& space_;
  Pool& pool_;
  Mutex<Rank::reserve> mutex_;
  // Guarded by the mutex.
  Run run_;
  bool maybe_hollow_;
  Published<std::uint64_t> releases_;
};

}  // namespace deltaleaf::internal
