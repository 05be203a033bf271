#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "deltaleaf/device.h"
#include "deltaleaf/export.h"
#include "deltaleaf/status.h"

namespace deltaleaf {

enum class Codec { zstd, deflate, none };

/// "zstd", "deflate" or "none".
DELTALEAF_API std::string_view to_string(Codec codec);
/// The reverse, in any letter case.
DELTALEAF_API Result<Codec> parse_codec(std::string_view name);

/// How the drive packs a block. With c the block's compressed size, it costs
///
///     min(kBlockSize, round_up(max(c, min_stored_size), rounding)) + block_overhead
struct Packing {
  Codec codec = Codec::zstd;
  /// 1 to 19 for zstd, and 1 to 9 for deflate.
  int level = 1;
  /// 0 to kBlockSize.
  std::uint32_t min_stored_size = 0;
  /// 1 to kBlockSize.
  std::uint32_t rounding = 1;
  /// 0 to kBlockSize.
  std::uint32_t block_overhead = 0;

  friend bool operator==(const Packing&, const Packing&) = default;
};

/// The flash under the blocks. Stored blocks are packed into erase units in the order written.
/// When no unit is free, the one with the fewest live bytes is copied and erased.
struct FlashOptions {
  /// All the flash in bytes, with its spare area. With 0 there is no flash layer.
  std::uint64_t size = 0;
  /// The share of `size` that data cannot take, 0 to 90. Three erase units are always spare.
  std::uint32_t spare_percent = 7;
  /// In bytes, from four mapping units to an eighth of `size`. With 0 it is 1/512 of `size`.
  std::uint64_t erase_unit = 0;
  /// A write to a part of one rewrites the rest of it. A power of two, kBlockSize to 256 KiB.
  std::uint32_t mapping_unit = kBlockSize;

  friend bool operator==(const FlashOptions&, const FlashOptions&) = default;
};

struct EmulatorOptions {
  Packing packing;
  /// The size of a drive that cannot be resized. With 0 it starts empty and grows, as a file does.
  std::uint64_t fixed_blocks = 0;
  /// The most physical bytes that it holds, or 0 for no limit. An overwrite can pass it too.
  std::uint64_t physical_capacity = 0;
  FlashOptions flash = {};
};

/// The published packing and sizes of a real drive. There is one so far: "polarcsd".
DELTALEAF_API Result<EmulatorOptions> drive_preset(std::string_view name);

/// Host bytes are whole blocks, as sent or asked for. Physical bytes are what those blocks cost.
struct EmulatorCounters {
  std::uint64_t host_bytes_written = 0;
  std::uint64_t physical_bytes_written = 0;
  std::uint64_t host_bytes_read = 0;
  std::uint64_t physical_bytes_read = 0;
  /// The blocks that were written and not trimmed since, in host and in physical bytes.
  std::uint64_t logical_space = 0;
  std::uint64_t physical_space = 0;
  /// Requests, each of one or more blocks.
  std::uint64_t writes = 0;
  std::uint64_t reads = 0;
  std::uint64_t trims = 0;
  std::uint64_t flushes = 0;
  /// These stay 0 without a flash layer. Flash bytes are the physical bytes written, and what the
  /// drive copied: to collect garbage, and to rewrite the rest of a mapping unit.
  std::uint64_t flash_bytes_written = 0;
  std::uint64_t flash_erases = 0;

  friend bool operator==(const EmulatorCounters&, const EmulatorCounters&) = default;
};

/// Says what bytes cost on the drive without storing them, for metering I/O that goes elsewhere.
/// It is cheap to copy, and many threads may call it at once.
class DELTALEAF_API BlockMeter {
 public:
  /// Refuses an option outside its range, by name.
  static Result<BlockMeter> create(const Packing& packing = {});

  /// The physical bytes that EmulatedDrive charges for writing `data` at the start of a block.
  /// A last, partial block counts as if padded with zeros.
  [[nodiscard]] std::uint64_t cost(std::span<const std::byte> data) const;

  [[nodiscard]] const Packing& packing() const { return packing_; }

 private:
  explicit BlockMeter(const Packing& packing) : packing_(packing) {}

  Packing packing_;
};

/// Says what writes cost on the flash, given the physical bytes of each block. It keeps no data,
/// and 16 bytes for each block held. Blocks may have any numbers. One thread at a time may call it.
class DELTALEAF_API FlashMeter {
 public:
  /// Refuses an option outside its range, by name.
  static Result<FlashMeter> create(const FlashOptions& options);
  FlashMeter(const FlashMeter& other);
  FlashMeter(FlashMeter&& other) noexcept;
  FlashMeter& operator=(FlashMeter other) noexcept;
  ~FlashMeter();

  /// One request, for the blocks from `block` on. Each cost is 1 to 2 * kBlockSize.
  /// If they would pass the capacity, the error is ErrorCode::no_space and nothing changes.
  Status write(std::uint64_t block, std::span<const std::uint32_t> costs);
  /// As write(), for blocks that were there before the counting began.
  Status adopt(std::uint64_t block, std::span<const std::uint32_t> costs);
  /// Frees the mapping units that hold no block outside the range.
  void trim(BlockRange range);

  /// With the erase unit filled in.
  [[nodiscard]] const FlashOptions& options() const;
  /// The bytes that blocks may take, and those that they take now.
  [[nodiscard]] std::uint64_t capacity() const;
  [[nodiscard]] std::uint64_t space() const;
  [[nodiscard]] std::uint64_t bytes_written() const;
  [[nodiscard]] std::uint64_t erases() const;

 private:
  struct State;
  explicit FlashMeter(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

/// A drive in memory that compresses each block alone and keeps only the compressed form.
/// A block that was never written, or was trimmed, reads as zeros and costs nothing.
/// It collects garbage only with EmulatorOptions::flash. Buffers need no alignment.
class DELTALEAF_API EmulatedDrive final : public Device {
 public:
  /// 16 TiB.
  static constexpr std::uint64_t kMaxBlocks = std::uint64_t{1} << 32;

  static Result<std::shared_ptr<EmulatedDrive>> create(const EmulatorOptions& options = {});
  ~EmulatedDrive() override;

  Status read(std::span<const ReadRequest> requests) override;
  /// Stops at the first block that does not fit in the physical capacity or on the flash.
  Status write(std::span<const WriteRequest> requests) override;
  Status trim(std::span<const BlockRange> ranges) override;
  Status flush() override;
  [[nodiscard]] std::uint64_t block_count() const override;
  Status resize(std::uint64_t blocks) override;
  [[nodiscard]] std::string io_path() const override;

  /// Totals since the drive was made.
  [[nodiscard]] EmulatorCounters counters() const;
  /// The physical bytes that the block holds now: 0 if it is unwritten or trimmed.
  [[nodiscard]] std::uint32_t stored_size(std::uint64_t block) const;
  /// 0 lifts the limit. Above the limit, only writes that need no more space succeed.
  void set_physical_capacity(std::uint64_t bytes);
  /// A separate drive with the same contents, options and counters. Writes that run meanwhile
  /// may be in it in part.
  [[nodiscard]] std::shared_ptr<EmulatedDrive> clone() const;

 private:
  struct State;
  explicit EmulatedDrive(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

/// The totals of the `deltaleaf-emu` mount that holds `directory`, at any depth.
/// The error is ErrorCode::not_found if the directory is on no such mount.
DELTALEAF_API Result<EmulatorCounters> read_mount_counters(const std::filesystem::path& directory);

}  // namespace deltaleaf
