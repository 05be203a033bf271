#include "base/epochs.h"

namespace deltaleaf::internal {

std::uint64_t Epochs::advance() {
  std::uint64_t epoch = epoch_.load();
  for (int step = 0; step < 2; ++step) {
    for (const Shard& shard : shards_) {
      if (shard.inside[(epoch + 1) & 1].load() != 0) return epoch;
    }
    if (epoch_.compare_exchange_strong(epoch, epoch + 1)) ++epoch;
  }
  return epoch;
}

void Epochs::wait_for_all() {
  const std::uint64_t target = stamp() + 2;
  for (Backoff backoff; advance() < target;) backoff.wait();
}

}  // namespace deltaleaf::internal
