#pragma once

#include <cstdint>

#include "support/random.h"

namespace deltaleaf::test {

/// While it lives, the stores that this thread creates get their ids from a seed. An id seeds the
/// hash of long keys, and so decides in which leaves they lie.
class SeededStoreIds {
 public:
  explicit SeededStoreIds(std::uint64_t seed);
  SeededStoreIds(const SeededStoreIds&) = delete;
  SeededStoreIds& operator=(const SeededStoreIds&) = delete;
  ~SeededStoreIds();

 private:
  Random random_;
};

}  // namespace deltaleaf::test
