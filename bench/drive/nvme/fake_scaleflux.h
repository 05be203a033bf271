#pragma once

#include <deque>
#include <functional>

#include "deltaleaf/emulator.h"
#include "drive/nvme/admin.h"
#include "util/numbers.h"

namespace deltaleaf::bench::drive {

/// Answers admin commands as a ScaleFlux drive does, from the emulator's counts. Its counters are
/// coarse and late, start far from zero, and use a unit that nothing in the bench knows.
class FakeScaleFlux final : public AdminCommands {
 public:
  static constexpr double kLateSeconds = 0.15;

  /// With a `flash` that has a size, the media counter includes garbage collection.
  FakeScaleFlux(std::function<EmulatorCounters()> truth, const FlashOptions& flash);

  std::optional<Page> identify_controller() override;
  std::optional<Page> identify_namespace() override;
  std::optional<Page> identify_uuids() override { return std::nullopt; }
  std::optional<Page> get_log(const LogRequest& request) override;
  std::optional<Page> query_scaleflux_capacity() override;

 private:
  /// The truth as of the last command that is at least kLateSeconds old.
  const EmulatorCounters& published();

  std::function<EmulatorCounters()> truth_;
  FlashOptions flash_;
  std::uint64_t capacity_;
  std::deque<std::pair<Clock::time_point, EmulatorCounters>> unpublished_;
  EmulatorCounters published_;
};

}  // namespace deltaleaf::bench::drive
