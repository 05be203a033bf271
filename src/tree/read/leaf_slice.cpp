#include "tree/read/leaf_slice.h"

#include "format/page.h"

namespace deltaleaf::internal {
namespace {

bool is_at_end_of(const Records& records, LeafSlice::Step step) {
  if (!step.upward) return step.from == records.key(0);
  const std::string_view last = records.key(records.size() - 1);
  return step.from.size() == last.size() + 1 && step.from.starts_with(last) &&
         step.from.ends_with('\0');
}

}  // namespace

LeafSlice::LeafSlice(const LeafRef& leaf, std::size_t index, std::size_t slices, bool follows)
    : part_(ExtentPart::of_frames(leaf, divide_up(index * leaf.frame_places(), slices),
                                  divide_up((index + 1) * leaf.frame_places(), slices))),
      follows_(follows) {}

// A log has keys of every frame, and lies too far from most for one short read.
std::optional<LeafSlice> LeafSlice::choose(const LeafRef& leaf, Fences fences, Step step,
                                           const Node* previous) {
  // A scan that leaves its slice pays for a second read, so most should not.
  constexpr std::size_t kFewestRecords = 100;
  const std::size_t frames = leaf.frame_places();
  const std::size_t slices = std::min<std::size_t>(frames, leaf.page_records / kFewestRecords);
  if (slices < 2 || leaf.log_blocks != 0 || leaf.continued_blocks != 0) return std::nullopt;
  for (std::size_t i = 0; previous != nullptr && i < slices; ++i) {
    const LeafSlice left(leaf, i, slices);
    if (left.id() == previous->id() && left.ends_early(step.upward) &&
        is_at_end_of(previous->records(), step)) {
      return LeafSlice(leaf, step.upward ? i + 1 : i - 1, slices, true);
    }
  }
  // A fence may lack the prefix that the page's heads come after.
  const std::size_t frame = step.from == fences.lower   ? 0
                            : step.from == fences.upper ? frames - 1
                                                        : blocks_with_key(leaf, step.from).last;
  return LeafSlice(leaf, frame * slices / frames, slices);
}

bool LeafSlice::serves(const Records& records, Step step) const {
  if (records.empty()) return false;
  const int first = compare(records.key(0), step.from);
  const bool reaches_down =
      !ends_early(false) || (step.upward ? follows_ || first <= 0 : first < 0);
  const bool reaches_up = !ends_early(true) || (follows_ && !step.upward) ||
                          compare(step.from, records.key(records.size() - 1)) <= 0;
  return reaches_down && reaches_up;
}

}  // namespace deltaleaf::internal
