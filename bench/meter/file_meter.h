#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "deltaleaf/emulator.h"
#include "meter/counters.h"
#include "meter/shared_flash.h"
#include "meter/write_map.h"

namespace deltaleaf::bench {

/// What the files of one meter add to.
struct Ledger {
  /// Present on the emulator.
  std::optional<BlockMeter> drive;
  std::optional<SharedFlash> flash;
  std::atomic<std::uint64_t> host_bytes_written = 0;
  std::atomic<std::uint64_t> physical_bytes_written = 0;
  std::atomic<std::uint64_t> writes = 0;
  std::atomic<std::uint64_t> bytes_read = 0;
  std::atomic<std::uint64_t> reads = 0;
  std::atomic<std::uint64_t> flushes = 0;
  std::atomic<std::uint64_t> host_bytes_unsynced = 0;
  std::atomic<std::uint64_t> physical_bytes_unsynced = 0;
  std::atomic<std::uint64_t> physical_space = 0;
  WriteMap map;
};

/// Is told of one file's I/O once it has happened, from any thread, and charges it in whole blocks.
class FileMeter {
 public:
  FileMeter(Ledger& ledger, std::string path);
  FileMeter(const FileMeter&) = delete;
  FileMeter& operator=(const FileMeter&) = delete;
  ~FileMeter();

  /// Charged at once. It starts on a block boundary.
  void wrote_direct(std::uint64_t offset, std::span<const std::byte> data);
  /// Charged once for each block, at the next synced() or closed().
  void wrote_buffered(std::uint64_t offset, std::uint64_t size);
  void synced();
  void closed();
  void read(std::uint64_t offset, std::uint64_t size);
  /// For a raw device, which every trim reaches.
  void trimmed(std::uint64_t offset, std::uint64_t size);
  /// For a regular file, after the trim: only the hole that it really left is freed.
  void punched(std::uint64_t offset, std::uint64_t size);
  void truncated(std::uint64_t size);
  void renamed(std::string path);

  /// Counts what the file already holds as space, and not as a write.
  void adopt();
  /// The end of the last block written.
  [[nodiscard]] std::uint64_t high_water() const { return high_water_; }

 private:
  /// First blocks of disjoint runs, and the blocks after them.
  using Runs = std::map<std::uint64_t, std::uint64_t>;
  /// The physical bytes of consecutive blocks.
  using Costs = std::vector<std::uint32_t>;

  void open_reader();
  /// Returns what it charged.
  Counters charge_dirty();
  void charge_host(std::uint64_t block, std::uint64_t count);
  void append_costs(std::span<const std::byte> data, Costs& costs) const;
  [[nodiscard]] Costs costs_in_file(std::uint64_t block, std::uint64_t end) const;
  /// Sets what the blocks take on the emulated drive, and returns that.
  std::uint64_t store(std::uint64_t block, const Costs& costs, SharedFlash::Origin origin);
  void release(std::uint64_t block, std::uint64_t end);

  Ledger& ledger_;
  /// Where the file starts among the blocks of the flash.
  const std::uint64_t flash_start_;
  std::mutex mutex_;
  std::string path_;
  /// Reads dirty blocks back for compression. It outlives a rename or removal of the file.
  std::atomic<int> reader_ = -1;
  Runs dirty_;
  std::vector<std::uint16_t> stored_sizes_;
  WriteMap::Layout layout_;
  std::atomic<std::uint64_t> high_water_ = 0;
};

}  // namespace deltaleaf::bench
