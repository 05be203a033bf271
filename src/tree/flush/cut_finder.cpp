#include "tree/flush/cut_finder.h"

#include <algorithm>

namespace deltaleaf::internal {

void CutFinder::add(const Record& record) {
  places_.push_back({sizer_.total(), common_prefix(last_key_, record.key) + 1});
  sizer_.add(record);
  last_key_ = record.key;
}

std::vector<std::size_t> CutFinder::finish() const {
  std::vector<std::size_t> cuts;
  const auto is_long = [](const Place& place) { return place.separator > kLongSeparator; };
  if (std::ranges::none_of(places_, is_long)) return cuts;
  // The sizer's frames are not those that the pages will have.
  const std::size_t room = page_size_ - std::min(sizer_.largest(), page_size_ / 4);
  for (std::size_t first = 0; sizer_.total() - places_[first].share_before > page_size_;) {
    const std::size_t start = places_[first].share_before;
    const std::size_t left = sizer_.total() - start;
    const std::size_t even = left / divide_up(left, room);
    const auto cost = [&](const Place& place) {
      const std::size_t share = place.share_before - start;
      return std::pair(place.separator / kLongSeparator,
                       share > even ? share - even : even - share);
    };
    std::size_t best = first + 1;
    if (best == places_.size()) break;
    for (std::size_t i = best; i < places_.size() && places_[i].share_before - start <= room; ++i) {
      if (places_[best].share_before - start < page_size_ / 8 ||
          cost(places_[i]) < cost(places_[best]))
        best = i;
    }
    cuts.push_back(first = best);
  }
  std::ranges::reverse(cuts);
  return cuts;
}

}  // namespace deltaleaf::internal
