#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "deltaleaf/emulator.h"
#include "meter/counters.h"
#include "meter/file_meter.h"

namespace deltaleaf::bench {

struct Space {
  /// The sizes of the files, and the same without their holes.
  std::uint64_t logical = 0;
  std::uint64_t allocated = 0;
  /// 0 unless the drive is emulated.
  std::uint64_t physical = 0;
};

/// The one meter under every engine. Their hooks report to it, from any thread.
class Meter {
 public:
  /// With a `packing` the drive is the emulator: blocks are compressed to learn their cost, and
  /// the hooks skip real syncs. The meter must outlive its FileMeters. A `flash` with a size
  /// needs a packing, and holds the blocks of all the files.
  explicit Meter(const std::optional<Packing>& packing, const FlashOptions& flash = {});

  [[nodiscard]] bool emulated() const { return ledger_.drive.has_value(); }

  /// A file's space counts until it is removed and its last handle has gone.
  std::shared_ptr<FileMeter> file(const std::filesystem::path& path);
  void removed(const std::filesystem::path& path);
  void renamed(const std::filesystem::path& from, const std::filesystem::path& to);
  /// Takes in the files that an earlier process left in `directory`.
  void adopt(const std::filesystem::path& directory);

  [[nodiscard]] Counters counters() const;
  /// A sentence for the user, from the first write on that did not fit on the flash.
  [[nodiscard]] std::optional<std::string> flash_overflow() const;
  /// Of the files in a directory, or of a block device up to the last block written.
  [[nodiscard]] Space space(const std::filesystem::path& place);
  WriteMap& write_map() { return ledger_.map; }

 private:
  Ledger ledger_;
  std::mutex mutex_;
  std::map<std::filesystem::path, std::shared_ptr<FileMeter>> files_;
};

}  // namespace deltaleaf::bench
