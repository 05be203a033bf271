#include "engines/rocksdb_tuning.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "util/numbers.h"

namespace deltaleaf::bench {

const RocksDbTuning& rocksdb_tuning(std::uint64_t data_bytes, std::uint64_t memory) {
  static const std::vector<RocksDbTuning> kTunings = {
#include "tuning/rocksdb_tuned.inc"
  };
  const double wanted = real(data_bytes) / real(memory);
  return *std::ranges::min_element(kTunings, {}, [wanted](const RocksDbTuning& tuning) {
    return std::abs(std::log(wanted / tuning.data_per_memory));
  });
}

}  // namespace deltaleaf::bench
