#include "base/head_search.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace deltaleaf::internal {
namespace {

#if defined(__x86_64__)
__attribute__((target("avx2,popcnt"))) std::size_t count_below_avx2(const std::uint32_t* heads,
                                                                    std::size_t groups,
                                                                    std::uint32_t head) {
  const __m256i wanted = _mm256_set1_epi32(static_cast<int>(head));
  const auto* lanes = reinterpret_cast<const __m256i*>(heads);
  std::size_t not_below = 0;
  for (std::size_t i = 0; i < 2 * groups; ++i) {
    // AVX2 has no unsigned comparison, but it has an unsigned maximum.
    const __m256i eight = _mm256_loadu_si256(lanes + i);
    const __m256i at_least = _mm256_cmpeq_epi32(_mm256_max_epu32(eight, wanted), eight);
    const auto mask = static_cast<unsigned>(_mm256_movemask_ps(_mm256_castsi256_ps(at_least)));
    not_below += static_cast<std::size_t>(__builtin_popcount(mask));
  }
  return groups * kHeadsPerGroup - not_below;
}
#endif

}  // namespace

std::size_t count_below_portable(const std::uint32_t* heads, std::size_t groups,
                                 std::uint32_t head) {
  std::uint32_t below = 0;
  for (std::size_t i = 0; i < groups * kHeadsPerGroup; ++i) below += heads[i] < head ? 1 : 0;
  return below;
}

CountBelow best_count_below() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2")) return count_below_avx2;
#endif
  return count_below_portable;
}

}  // namespace deltaleaf::internal
