#include "drive/counters/measurement.h"

#include <algorithm>

#include "util/numbers.h"

namespace deltaleaf::bench::drive {
namespace {

// Two counters calibrate an unknown unit. At this many steps each, they add 1% of error in all.
constexpr std::uint64_t kCalibrationSteps = 200;
// A counter in bytes still moves by whole flash pages and write buffers.
constexpr std::uint64_t kLeastUsefulStep = std::uint64_t{1} << 20;
constexpr std::uint64_t kStepsForAGuess = 4;
constexpr double kAssumedMediaShare = 0.5;

double quotient(std::uint64_t dividend, std::uint64_t divisor) {
  return real(dividend) / real(divisor);
}

std::uint64_t growth(std::uint64_t first, std::uint64_t last) {
  return last - std::min(first, last);
}

/// Both readings are rounded the same way, so their difference is off by less than one step.
Amount difference(const Tally& first, const Tally& last) {
  return {growth(first.bytes, last.bytes), last.step > 1 ? last.step : 0, last.step};
}

Steps steps_between(const Reading& first, const Reading& last) {
  const Steps from = first.uncalibrated.value_or(Steps{});
  const Steps to = last.uncalibrated.value_or(Steps{});
  return {growth(from.host, to.host), growth(from.media, to.media)};
}

bool went_backwards(const Reading& first, const Reading& last) {
  const Steps from = first.uncalibrated.value_or(Steps{});
  const Steps to = last.uncalibrated.value_or(Steps{});
  return last.host.bytes < first.host.bytes || to.host < from.host || to.media < from.media ||
         last.media.value_or(Tally{}).bytes < first.media.value_or(Tally{}).bytes;
}

/// The error takes each of the three counts one step in its worst direction.
Amount calibrate(const Amount& host, Steps steps) {
  const double unit = quotient(host.bytes, steps.host);
  const double bytes = unit * real(steps.media);
  const double most = quotient(host.bytes + host.error, steps.host - 1) * real(steps.media + 1);
  return {whole(bytes), whole(most - bytes), std::max<std::uint64_t>(whole(unit), 1)};
}

}  // namespace

Measurement measure(const Reading& first, const Reading& last) {
  if (went_backwards(first, last)) {
    return {.problem = "a counter went backwards: the drive was reset, or the counter wrapped"};
  }
  const Amount host = difference(first.host, last.host);
  if (first.media && last.media) return {host, difference(*first.media, *last.media)};
  if (!last.uncalibrated) return {host};
  const Steps steps = steps_between(first, last);
  if (steps.host < 2 || host.bytes == 0) {
    return {host, std::nullopt, "the counters moved too little to find their unit"};
  }
  return {host, calibrate(host, steps)};
}

bool moved_enough(const Reading& first, const Reading& last) {
  if (first.media && last.media) {
    const Amount media = difference(*first.media, *last.media);
    return media.bytes / std::max(media.step, kLeastUsefulStep) >= kWantedSteps;
  }
  const Steps steps = steps_between(first, last);
  const Amount host = difference(first.host, last.host);
  return steps.media >= kWantedSteps && steps.host >= kCalibrationSteps &&
         host.bytes / host.step >= kCalibrationSteps;
}

std::uint64_t estimate_media_step(const Reading& earlier, const Reading& now) {
  if (!now.uncalibrated) return now.media.value_or(now.host).step;
  const std::optional<Amount> media = measure(earlier, now).media;
  if (media && steps_between(earlier, now).host >= kStepsForAGuess) return media->step;
  // Lifetime totals give only a guess: the two counters need not have started together.
  return std::max(now.host.bytes / std::max<std::uint64_t>(now.uncalibrated->host, 1),
                  std::uint64_t{1});
}

RunSize estimate_run_size(const Reading& earlier, const Reading& now) {
  const std::uint64_t step = estimate_media_step(earlier, now);
  const Measurement past = measure(earlier, now);
  const bool known = past.host && past.media && past.host->bytes > 0 &&
                     past.media->bytes / kStepsForAGuess >= step;
  const double share = known ? quotient(past.media->bytes, past.host->bytes) : kAssumedMediaShare;
  const std::uint64_t sizing_step = now.uncalibrated ? step : std::max(step, kLeastUsefulStep);
  double host = real(sizing_step) * kWantedSteps / share;
  if (now.uncalibrated) {
    host = std::max(host, real(std::max(step, now.host.step)) * kCalibrationSteps);
  }
  return {whole(host), whole(host * share)};
}

}  // namespace deltaleaf::bench::drive
