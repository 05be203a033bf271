#pragma once

#include <cstdint>
#include <string>

#include "deltaleaf/emulator.h"
#include "engines/engine.h"
#include "meter/drive.h"
#include "util/facts.h"

namespace deltaleaf::bench {

struct WearModel {
  std::uint64_t daily_writes = kTiB;
  std::uint64_t endurance = 7000 * kTiB;
  bool from_user = false;
};

/// What a job runs on: the engine and the drive.
struct Setup {
  EngineConfig engine;
  DriveSettings drive;
  Packing packing;
  FlashOptions flash;
  std::string scratch;
  WearModel wear;

  [[nodiscard]] bool emulated() const { return drive.device == "emu"; }
};

/// The settings of a Setup that cannot be worked out until the size of the data is known.
struct SetupDraft {
  /// Times the data. It is 0 if the engine's memory was given in bytes.
  double memory_factor = 1.0 / 32;
  std::uint64_t least_memory = kMiB;
  /// The flash, times the data. It is 0 if there is none, or if it was given in bytes.
  double flash_factor = 0;
  bool flash_size_given = false;
  /// The last key given that describes the flash, and so needs flash-size.
  std::string flash_detail;
};

/// Completes `setup`, whose engine already knows what the job will do, or refuses it.
void resolve_setup(const SetupDraft& draft, Setup& setup);

// Each adds the settings that can change a job's result.
void describe_engine(Facts& facts, const EngineConfig& engine);
void describe_drive(Facts& facts, const Setup& setup);

}  // namespace deltaleaf::bench
