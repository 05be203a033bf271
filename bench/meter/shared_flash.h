#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "deltaleaf/emulator.h"

namespace deltaleaf::bench {

/// One flash under all the files of a meter, for any thread. A write that does not fit is noted
/// and not refused, because the engine's real write has already happened.
class SharedFlash {
 public:
  enum class Origin { written, adopted };

  explicit SharedFlash(const FlashOptions& options);

  /// The first of a range of blocks that no other file has.
  std::uint64_t place_file() { return files_++ * EmulatedDrive::kMaxBlocks; }
  void store(std::uint64_t block, std::span<const std::uint32_t> costs, Origin origin);
  void trim(BlockRange range);

  [[nodiscard]] std::uint64_t bytes_written() const;
  [[nodiscard]] std::uint64_t erases() const;
  [[nodiscard]] std::optional<std::string> overflow() const;

 private:
  std::atomic<std::uint64_t> files_ = 0;
  /// Guards the members below.
  mutable std::mutex mutex_;
  FlashMeter flash_;
  bool overflowed_ = false;
};

}  // namespace deltaleaf::bench
