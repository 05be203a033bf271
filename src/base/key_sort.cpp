#include "base/key_sort.h"

#include <array>
#include <utility>

namespace deltaleaf::internal {

void sort_by_head(std::span<SortEntry> entries, std::span<SortEntry> spare) {
  constexpr std::size_t kMinForRadix = 48;
  if (entries.size() < kMinForRadix) {
    std::sort(entries.begin(), entries.end());
    return;
  }
  SortEntry varying = 0;
  for (const SortEntry entry : entries) varying |= entry ^ entries[0];

  std::span<SortEntry> from = entries;
  std::span<SortEntry> to = spare.first(entries.size());
  for (int shift = 32; shift < 64; shift += 8) {
    if ((varying >> shift & 0xFF) == 0) continue;
    std::array<std::uint32_t, 256> place{};
    for (const SortEntry entry : from) ++place[entry >> shift & 0xFF];
    std::uint32_t total = 0;
    for (std::uint32_t& count : place) count = std::exchange(total, total + count);
    for (const SortEntry entry : from) to[place[entry >> shift & 0xFF]++] = entry;
    std::swap(from, to);
  }
  if (from.data() != entries.data()) std::copy(from.begin(), from.end(), entries.begin());
}

}  // namespace deltaleaf::internal
