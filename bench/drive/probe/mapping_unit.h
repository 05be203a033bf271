#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace deltaleaf::bench::drive {

/// What an incompressible block costs in media bytes, in aligned random writes of `size` bytes.
struct RandomWrites {
  std::uint64_t size = 0;
  double cost = 0;
};

struct MappingUnit {
  std::vector<RandomWrites> rows;
  /// Nothing if the rows fit no unit.
  std::optional<std::uint64_t> bytes;
};

/// Gives RandomWrites::cost for a size, or nothing if the counters do not.
using RandomWriter = std::function<std::optional<double>(std::uint64_t size)>;

/// A drive rewrites a whole mapping unit for one block, so the cost of single blocks suggests the
/// unit. Writes of that size must then cost what those in order do, as they would not if garbage
/// collection were the cause.
MappingUnit find_mapping_unit(double cost_in_order, const RandomWriter& write);

/// One or two sentences.
std::string describe(const MappingUnit& unit);

}  // namespace deltaleaf::bench::drive
