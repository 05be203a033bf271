#pragma once

#include <algorithm>
#include <cstdint>

#include "format/page.h"

namespace deltaleaf::internal {

/// Where the free room goes when records need several pages.
enum class Fill : std::uint8_t {
  even,
  /// To the last page, as keys are arriving in ascending order.
  ascending,
  /// To the first.
  descending,
};

/// Decides where pages end.
class PageCutter {
 public:
  PageCutter(std::size_t page_size, const PageSizer& records, Fill fill)
      : page_size_(page_size), left_(records.total()), largest_(records.largest()), fill_(fill) {}

  /// The share that the next page should take.
  [[nodiscard]] std::size_t next_target() const {
    if (left_ <= page_size_ || fill_ == Fill::ascending) return page_size_;
    // A page may end up to one record short.
    const std::size_t sure = page_size_ - std::min(largest_, page_size_ / 4);
    if (fill_ == Fill::even) return divide_up(left_, divide_up(left_, sure));
    return first_ ? (left_ - 1) % sure + 1 : sure;
  }

  void page_done(std::size_t share) {
    left_ -= std::min(left_, share);
    first_ = false;
  }

 private:
  std::size_t page_size_;
  std::size_t left_;
  std::size_t largest_;
  Fill fill_;
  bool first_ = true;
};

}  // namespace deltaleaf::internal
