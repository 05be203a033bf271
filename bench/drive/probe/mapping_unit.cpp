#include "drive/probe/mapping_unit.h"

#include <algorithm>
#include <cmath>

#include "deltaleaf/device.h"
#include "program/sizes.h"

namespace deltaleaf::bench::drive {
namespace {

/// How far a cost may lie from that of writes in order, and still count as the same.
constexpr double kTolerance = 0.25;
/// Up to 1 MiB.
constexpr double kMostDoublings = 8;

}  // namespace

MappingUnit find_mapping_unit(double cost_in_order, const RandomWriter& write) {
  MappingUnit unit;
  const auto measure = [&](std::uint64_t size) {
    const std::optional<double> cost = write(size);
    if (cost) unit.rows.push_back({size, *cost});
    return cost.has_value();
  };
  const auto last_ratio = [&] { return unit.rows.back().cost / cost_in_order; };
  if (!measure(kBlockSize)) return unit;
  const double doublings = std::clamp(std::round(std::log2(last_ratio())), 0.0, kMostDoublings);
  const std::uint64_t guess = kBlockSize << static_cast<unsigned>(doublings);
  if (guess > kBlockSize && !measure(guess)) return unit;
  if (std::abs(last_ratio() - 1) <= kTolerance) unit.bytes = guess;
  return unit;
}

std::string describe(const MappingUnit& unit) {
  if (!unit.bytes) {
    return "Its mapping unit is unclear: garbage collection or coarse counters may hide it. Probe "
           "an empty drive, or raise --size.";
  }
  const std::string size = program::format_size(*unit.bytes);
  if (*unit.bytes == kBlockSize) return "Its mapping unit is " + size + ".";
  return "Its mapping unit is " + size + ", so each of deltaleaf's log appends also rewrites its " +
         "neighbours. Model that with --flash-size and --mapping-unit " +
         std::to_string(*unit.bytes) + ".";
}

}  // namespace deltaleaf::bench::drive
