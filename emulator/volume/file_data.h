#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "deltaleaf/emulator.h"
#include "drive/codec.h"
#include "volume/image.h"

namespace deltaleaf::emu {

/// The drive that the files of a volume share.
struct SharedDrive {
  Image image;
  Packing packing;
  std::uint64_t physical_capacity = 0;
  std::optional<FlashMeter> flash;
  EmulatorCounters totals;
  /// Each file so far has had a range of the flash's block numbers to itself.
  std::uint64_t files_placed = 0;

  /// The most physical bytes that the files may hold, or 0 for no limit.
  [[nodiscard]] std::uint64_t capacity() const {
    if (!flash) return physical_capacity;
    return physical_capacity == 0 ? flash->capacity()
                                  : std::min(physical_capacity, flash->capacity());
  }
};

struct FileBlock {
  Stored stored;
  std::uint32_t cost = 0;
};

/// The bytes of one regular file, kept block by block on the drive, and what they have cost.
///
/// A buffered write is stored at once but charged at the next sync(), once for each block. That
/// counts what a page cache would have sent, and needs no memory for dirty pages.
class FileData {
 public:
  static constexpr std::uint64_t kMaxSize = EmulatedDrive::kMaxBlocks * kBlockSize;

  explicit FileData(SharedDrive& drive)
      : drive_(&drive), flash_start_(drive.files_placed++ * EmulatedDrive::kMaxBlocks) {}

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] const EmulatorCounters& counters() const { return counters_; }
  [[nodiscard]] const std::map<std::uint64_t, FileBlock>& blocks() const { return blocks_; }
  [[nodiscard]] std::uint64_t unsynced_bytes() const { return unsynced_.size() * kBlockSize; }

  /// Each returns the bytes done. A write that fails after its first block is short.
  std::size_t read(std::uint64_t offset, std::span<std::byte> buffer);
  std::size_t write(std::uint64_t offset, std::span<const std::byte> data, bool direct);
  void resize(std::uint64_t size);
  void punch_hole(std::uint64_t offset, std::uint64_t length);
  /// Charges the buffered writes, as a close does. False if some do not fit on the flash: those
  /// go on waiting.
  bool write_back();
  void sync();

  /// Takes over a block from the image's catalog.
  void adopt(std::uint64_t index, const FileBlock& block);

 private:
  /// Applies a rule of the ledger to this file's counters and to the totals.
  template <class Rule, class... Costs>
  void count(Rule rule, Costs... costs) {
    rule(counters_, costs...);
    rule(drive_->totals, costs...);
  }
  void count_request(std::uint64_t EmulatorCounters::* kind);

  /// Returns the block's cost, 0 for a hole.
  std::uint32_t load(std::uint64_t index, BlockBuffer contents) const;
  /// Leaves the block unsynced.
  void store(std::uint64_t index, BlockView contents, std::uint64_t capacity);
  void write_in_block(std::uint64_t offset, std::span<const std::byte> data);
  /// Sends the unsynced blocks of the range to the drive, one request for each run of them.
  bool charge(std::uint64_t first, std::uint64_t end);
  void zero_in_block(std::uint64_t begin, std::uint64_t end);
  void drop_blocks(std::uint64_t first, std::uint64_t end);

  SharedDrive* drive_;
  std::uint64_t flash_start_;
  std::uint64_t size_ = 0;
  std::map<std::uint64_t, FileBlock> blocks_;
  std::set<std::uint64_t> unsynced_;
  EmulatorCounters counters_;
};

}  // namespace deltaleaf::emu
