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
  return std::min((now.seconds - first.seconds) / job.schedule.time_limit,
                  rewrites / (physical ? kPhysicalRewrites : kHostRewrites));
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
  return job.engine.reads || job.engine.wal == Wal::sync || job.schedule.rate > 0 ||
         job.schedule.checkpoint_every > 0;
}

}  // namespace deltaleaf::bench
