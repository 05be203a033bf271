#pragma once

#include <cstdint>
#include <utility>

#include "deltaleaf/emulator_faults.h"
#include "faults/dice.h"
#include "faults/fault_plan.h"
#include "faults/volatile_medium.h"

namespace deltaleaf::emu {

/// Serves one request at a time, as the plan says. FaultyDrive adds the lock, the batches and the
/// observer, and sends nothing while the power is off.
struct FaultyMedium {
  FaultyMedium(VolatileMedium medium_in, std::uint64_t seed)
      : medium(std::move(medium_in)), dice(seed) {}

  Status read(const ReadRequest& request);
  Status write(const WriteRequest& request);
  Status trim(BlockRange range);
  Status flush();
  Status resize(std::uint64_t blocks);

  VolatileMedium medium;
  Dice dice;
  FaultPlan plan;
  IoCounts io_counts;
  std::uint64_t faults_fired = 0;
  bool powered = true;
  bool garbage_after_trim = false;

 private:
  Status land(std::uint64_t block, std::span<const std::byte> data);
  void land_in_part(const WriteRequest& request);
  Status land_elsewhere(const WriteRequest& request);
};

Error no_power();

}  // namespace deltaleaf::emu
