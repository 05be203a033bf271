#include "run/steady.h"

#include <algorithm>
#include <cmath>

#include "engines/registry.h"

namespace deltaleaf::bench {
namespace {

constexpr double kSettledWithin = 0.04;
constexpr double kFlatWithin = 0.05;
constexpr double kPhysicalRewrites = 4;
constexpr double kHostRewrites = 16;
constexpr double kSyncedRewrites = 32;
constexpr double kDriveFills = 3;
constexpr double kLeastReads = 1e6;

double amplification(const Sample& from, const Sample& to) {
  return real(to.wear - from.wear) / real(to.user_bytes - from.user_bytes);
}

// False for the NaN of a stretch in which nothing was written.
bool close_to(double value, double reference, double tolerance) {
  return std::abs(value - reference) <= tolerance * reference;
}

}  // namespace

bool has_settled(std::span<const Sample> half_passes) {
  if (half_passes.size() < 4) return false;
  const std::span<const Sample> last = half_passes.last(4);
  return close_to(amplification(last[1], last[3]), amplification(last[0], last[2]), kSettledWithin);
}

bool is_flat(std::span<const Sample> samples) {
  const double start = samples.front().seconds;
  const double length = samples.back().seconds - start;
  const auto at = [&](int sixths) -> const Sample& {
    const double seconds = std::min(start + length * sixths / 6, samples.back().seconds);
    return *std::ranges::lower_bound(samples, seconds, {}, &Sample::seconds);
  };
  const double mean = amplification(at(3), at(6));
  for (int sixths = 3; sixths < 6; ++sixths) {
    if (!close_to(amplification(at(sixths), at(sixths + 1)), mean, kFlatWithin)) return false;
  }
  return true;
}

double early_stop_progress(const Job& job, const Sample& first, const Sample& now) {
  if (job.schedule.time_limit == 0) return 0;
  const bool physical = job.emulated() && family_of(job.engine.name).hooked;
  const double rewrites = real(now.wear - first.wear) / real(job.engine.data_bytes);
  double work = rewrites / (physical ? kPhysicalRewrites : kHostRewrites);
  if (ages_with_syncs(job)) {
    // Most of those bytes may be the WAL's, which is flat long before the leaves or levels are.
    const double passes = real(now.user_bytes - first.user_bytes) / real(job.engine.data_bytes);
    work = std::min(work, std::max(passes, rewrites / kSyncedRewrites));
  }
  return std::min((now.seconds - first.seconds) / job.schedule.time_limit, work);
}

bool meters_flash(const Job& job) {
  return job.flash.size > 0 && family_of(job.engine.name).hooked;
}

double drive_fills(const Job& job, const Sample& now) {
  return real(now.io.physical_bytes_written) / real(job.flash.size);
}

bool has_aged_the_flash(const Job& job, const Sample& now) {
  return !meters_flash(job) || drive_fills(job, now) >= kDriveFills;
}

// Only the emulator's syncs are quick enough for whole passes over the data.
bool ages_with_syncs(const Job& job) {
  const bool fixed_length = job.schedule.ops || job.schedule.seconds;
  return job.engine.wal == Wal::sync && job.emulated() && !fixed_length;
}

std::uint64_t window_ops(const Job& job) {
  const Schedule& schedule = job.schedule;
  if (schedule.ops || schedule.seconds) return schedule.ops.value_or(UINT64_MAX);
  const double ops = schedule.passes * real(job.data.records);
  const double overwrites = job.access.overwrite_share();
  if (overwrites > 0) return whole(std::ceil(ops / overwrites));
  return whole(std::ceil(job.engine.reads ? std::max(ops, kLeastReads) : ops));
}

bool window_is_timed(const Job& job) {
  const bool slow_syncs = job.engine.wal == Wal::sync && !job.emulated();
  return job.engine.reads || slow_syncs || job.schedule.rate > 0 ||
         job.schedule.checkpoint_every > 0;
}

}  // namespace deltaleaf::bench
