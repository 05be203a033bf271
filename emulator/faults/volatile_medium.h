#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "deltaleaf/emulator_faults.h"
#include "drive/medium.h"
#include "faults/dice.h"

namespace deltaleaf::emu {

/// A Medium that remembers what each block and the size have been since the last flush, so that
/// it can fall back to any mix of them.
class VolatileMedium {
 public:
  static constexpr unsigned kAllSectors = (1U << (kBlockSize / kSectorSize)) - 1;

  VolatileMedium(const Packing& packing, Medium medium)
      : packing_(packing), medium_(std::move(medium)) {}

  /// The newest versions: what a read sees.
  [[nodiscard]] Medium& current() { return medium_; }
  [[nodiscard]] const Packing& packing() const { return packing_; }

  /// Writes the sectors whose bits are set in `sectors`.
  Status write(std::uint64_t block, BlockView data, unsigned sectors = kAllSectors);
  /// With `garbage`, blocks that held data read as its bytes afterwards.
  void trim(BlockRange range, Dice* garbage);
  void resize(std::uint64_t blocks);
  void flip_bit(std::uint64_t block, std::uint32_t bit);

  void flush();
  /// Each chooses a version for what is unflushed, and makes it durable.
  void settle_blocks(Survival survival, Dice& dice);
  void settle_size(Survival survival, Dice& dice);

 private:
  using Versions = std::vector<PackedBlock>;

  [[nodiscard]] Block unpack(const PackedBlock& contents) const;
  [[nodiscard]] PackedBlock tear(const Versions& versions, Dice& dice) const;

  Packing packing_;
  Medium medium_;
  // Oldest first, starting with the durable one, and without the current one.
  std::map<std::uint64_t, Versions> earlier_blocks_;
  std::vector<std::uint64_t> earlier_sizes_;
};

}  // namespace deltaleaf::emu
