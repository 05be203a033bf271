#include "tree/flush/packed_page_cutter.h"

#include <algorithm>

#include "tree/flush/cut_finder.h"

namespace deltaleaf::internal {
namespace {

// The next records may compress a little worse than the last, and a second try costs CPU.
constexpr double kCaution = 0.98;

}  // namespace

std::size_t PackedPageCutter::reach(std::size_t weight, std::size_t limit) const {
  std::size_t end = page_.records();
  while (end < limit) {
    const std::size_t middle = (end + limit + 1) / 2;
    if (records_.weight(page_.records(), middle) <= weight) {
      end = middle;
    } else {
      limit = middle - 1;
    }
  }
  return end;
}

void PackedPageCutter::add_frame(std::size_t end) {
  end = std::max(end, page_.records() + 1);
  page_.try_frame(records_, end);
  page_.keep_frame(records_, end);
}

void PackedPageCutter::take(std::size_t count) {
  const std::size_t piece = std::max(frame_weight() * 5 / 4, kBlockSize);
  for (std::size_t frames = divide_up(records_.weight(0, count), piece); page_.records() < count;
       --frames) {
    add_frame(reach(records_.weight(page_.records(), count) / frames, count));
  }
}

void PackedPageCutter::take_whole_blocks() {
  const std::size_t last = records_.size() - 1;
  if (separator_size(std::max<std::size_t>(reach(usual_weight(), last), 1)) >
      CutFinder::kLongSeparator) {
    return take(cut_with_short_separator());
  }
  add_frame(reach(frame_weight(), last));
  while (page_.records() < last && page_.frames() < kMaxPackedFrames) {
    const std::size_t taken = records_.weight(0, page_.records());
    const auto bytes_for = [&](std::size_t weight) { return page_.bytes() * weight / taken; };
    const std::size_t nearest = (bytes_for(usual_weight()) + kBlockSize / 2) / kBlockSize;
    const std::size_t page_bytes =
        kBlockSize * std::max(std::min(nearest, bytes_for(most_weight()) / kBlockSize),
                              blocks_for(page_.bytes()));
    const std::size_t fits = (page_bytes - page_.bytes()) * taken / page_.bytes();
    const std::size_t weight =
        std::min(static_cast<std::size_t>(static_cast<double>(fits) * kCaution),
                 most_weight() - std::min(most_weight(), taken));
    if (weight <= frame_weight() * 13 / 8) return add_last_frame(weight, page_bytes);
    add_frame(reach(frame_weight(), last));
  }
}

void PackedPageCutter::add_last_frame(std::size_t weight, std::size_t page_bytes) {
  for (std::size_t end = reach(weight, records_.size() - 1); end != page_.records();
       end = reach(weight, end - 1)) {
    const std::size_t bytes = page_.try_frame(records_, end);
    if (bytes <= page_bytes) return page_.keep_frame(records_, end);
    const std::size_t fits = records_.weight(page_.records(), end) * (page_bytes - page_.bytes()) /
                             (bytes - page_.bytes());
    weight = static_cast<std::size_t>(static_cast<double>(fits) * kCaution);
  }
}

std::size_t PackedPageCutter::separator_size(std::size_t cut) const {
  return common_prefix(records_.key(cut - 1), records_.key(cut)) + 1 - prefix_size_;
}

// Every separator is written with each change of its twig, which costs more than a short page.
std::size_t PackedPageCutter::cut_with_short_separator() const {
  const std::size_t last = records_.size() - 1;
  const std::size_t first = std::max<std::size_t>(reach(page_size_ / 8, last), 1);
  std::size_t best = std::max(reach(most_weight(), last), first);
  for (std::size_t cut = best; cut-- > first;) {
    if (separator_size(cut) / CutFinder::kLongSeparator <
        separator_size(best) / CutFinder::kLongSeparator) {
      best = cut;
    }
  }
  return best;
}

}  // namespace deltaleaf::internal
