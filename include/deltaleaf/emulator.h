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

struct EmulatorOptions {
  Packing packing;
  /// The size of a drive that cannot be resized. With 0 it starts empty and grows, as a file does.
  std::uint64_t fixed_blocks = 0;
  /// The most physical bytes that it holds, or 0 for no limit. An overwrite can pass it too.
  std::uint64_t physical_capacity = 0;
};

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

/// A drive in memory that compresses each block alone and keeps only the compressed form.
/// A block that was never written, or was trimmed, reads as zeros and costs nothing.
/// It leaves out the flash's garbage collection. Buffers need no alignment.
class DELTALEAF_API EmulatedDrive final : public Device {
 public:
  /// 16 TiB.
  static constexpr std::uint64_t kMaxBlocks = std::uint64_t{1} << 32;

  static Result<std::shared_ptr<EmulatedDrive>> create(const EmulatorOptions& options = {});
  ~EmulatedDrive() override;

  Status read(std::span<const ReadRequest> requests) override;
  /// Stops at the first block that does not fit in the physical capacity.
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
