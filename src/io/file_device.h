#pragma once

#include <filesystem>
#include <memory>

#include "deltaleaf/device.h"
#include "io/admission.h"
#include "io/ring_pool.h"

namespace deltaleaf::internal {

/// A store's file, which other processes may have open too.
class StoreFile : public Device {
 public:
  /// A reader has no lock until it asks admit_reader() for one.
  [[nodiscard]] virtual const LockedFile& file() const = 0;
  virtual FileMarks& marks() = 0;
  /// For a reader, since the writer changes the file's length.
  virtual Status measure_again() = 0;
};

/// As open_file_device(), for a store that uses the device at once: no forked child inherits it.
/// Without `rings` it has its own.
Result<std::shared_ptr<StoreFile>> open_store_file(const std::filesystem::path& path,
                                                   const FileOptions& options,
                                                   std::shared_ptr<RingPool> rings);

/// A device over a file that is open and locked. No forked child inherits it.
Result<std::shared_ptr<Device>> make_file_device(LockedFile file, const FileOptions& options);

}  // namespace deltaleaf::internal
