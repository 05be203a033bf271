#pragma once

#include <cstddef>
#include <cstdint>

namespace deltaleaf::internal {

/// Key heads lie in groups of one cache line. The last group is padded with kNoHead.
inline constexpr std::size_t kHeadsPerGroup = 16;
inline constexpr std::uint32_t kNoHead = ~std::uint32_t{0};

/// How many of the heads in `groups` groups are below `head`.
using CountBelow = std::size_t (*)(const std::uint32_t* heads, std::size_t groups,
                                   std::uint32_t head);

std::size_t count_below_portable(const std::uint32_t* heads, std::size_t groups,
                                 std::uint32_t head);
/// The quickest one that this CPU can run.
CountBelow best_count_below();

}  // namespace deltaleaf::internal
