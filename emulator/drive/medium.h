#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "deltaleaf/emulator.h"
#include "drive/packed_block.h"

namespace deltaleaf::emu {

/// The blocks, size and counters of a drive. Its owner does the locking and the compressing.
class Medium {
 public:
  static Result<Medium> create(const EmulatorOptions& options);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] EmulatorCounters& counters() { return counters_; }
  void set_physical_capacity(std::uint64_t bytes) { capacity_ = bytes; }

  /// Refuses a request that is not whole blocks, or that passes the end.
  Status check_request(std::uint64_t block, std::size_t bytes) const;
  Status check_range(BlockRange range) const;
  /// The size that a resize to `blocks` leads to.
  [[nodiscard]] Result<std::uint64_t> size_after_resize(std::uint64_t blocks) const;

  /// A host's read and write: they are counted, and a write obeys the capacity.
  PackedBlock read(std::uint64_t block);
  /// Takes all the blocks or none.
  Status write(std::uint64_t block, std::span<PackedBlock> contents);

  // These change the space in use, but count no bytes. Of them, set() passes the flash by.
  [[nodiscard]] PackedBlock get(std::uint64_t block) const;
  void set(std::uint64_t block, PackedBlock contents);
  void erase(BlockRange range);
  void set_size(std::uint64_t blocks);

  /// The blocks of the range that are not unwritten, in order.
  [[nodiscard]] std::vector<std::uint64_t> blocks_in(BlockRange range) const;

 private:
  explicit Medium(const EmulatorOptions& options);

  Status check_capacity(std::uint64_t block, std::span<const PackedBlock> contents) const;
  Status write_to_flash(std::uint64_t block, std::span<const PackedBlock> contents);

  std::optional<FlashMeter> flash_;
  std::unordered_map<std::uint64_t, PackedBlock> blocks_;
  EmulatorCounters counters_;
  std::uint64_t size_;
  std::uint64_t capacity_;
  bool fixed_size_;
};

/// The `index`th block of a request's buffer.
template <class Byte>
std::span<Byte, kBlockSize> block_at(std::span<Byte> buffer, std::size_t index) {
  return buffer.subspan(index * kBlockSize).template first<kBlockSize>();
}

}  // namespace deltaleaf::emu
