#include "tree/read/leaf_slice.h"

#include "format/page.h"

namespace deltaleaf::internal {

// A log has keys of every frame, and lies too far from most for one short read.
std::optional<LeafSlice> LeafSlice::around(const LeafRef& leaf, std::string_view key) {
  // A scan that leaves its slice pays for a second read, so few should.
  constexpr std::size_t kFewestRecords = 192;
  const std::size_t frames = leaf.frame_places();
  const std::size_t slices = std::min<std::size_t>(frames, leaf.page_records / kFewestRecords);
  if (slices < 2 || leaf.log_blocks != 0 || leaf.continued_blocks != 0) return std::nullopt;
  const std::size_t slice = blocks_with_key(leaf, key).last * slices / frames;
  return LeafSlice(ExtentPart::of_frames(leaf, divide_up(slice * frames, slices),
                                         divide_up((slice + 1) * frames, slices)));
}

bool LeafSlice::serves(const Records& records, std::string_view from, bool upward) const {
  if (records.empty()) return false;
  const int first = compare(records.key(0), from);
  return (!ends_early(false) || (upward ? first <= 0 : first < 0)) &&
         (!ends_early(true) || compare(from, records.key(records.size() - 1)) <= 0);
}

}  // namespace deltaleaf::internal
