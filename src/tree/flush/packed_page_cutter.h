#pragma once

#include "format/packed_page.h"
#include "memory/records.h"

namespace deltaleaf::internal {

/// Decides where a packed page and its frames end. The records weigh no more than a page may.
class PackedPageCutter {
 public:
  /// The keys share a prefix of this size.
  PackedPageCutter(PackedPageWriter& page, const Records& records, std::size_t page_size,
                   std::size_t prefix_size)
      : page_(page), records_(records), page_size_(page_size), prefix_size_(prefix_size) {}

  /// Gives the page so many of the first records.
  void take(std::size_t count);
  /// Gives it about a page's worth, so that it ends just before a block does. It leaves at least
  /// one of the two or more records.
  void take_whole_blocks();

 private:
  [[nodiscard]] std::size_t frame_weight() const { return page_size_ / 2; }
  [[nodiscard]] std::size_t usual_weight() const { return page_size_ * 9 / 8; }
  [[nodiscard]] std::size_t most_weight() const { return page_size_ * 5 / 4; }
  /// The end of the records after the page's that stay within `weight`, and before `limit`.
  [[nodiscard]] std::size_t reach(std::size_t weight, std::size_t limit) const;
  [[nodiscard]] std::size_t separator_size(std::size_t cut) const;
  [[nodiscard]] std::size_t cut_with_short_separator() const;
  void add_frame(std::size_t end);
  void add_last_frame(std::size_t weight, std::size_t page_bytes);

  PackedPageWriter& page_;
  const Records records_;
  const std::size_t page_size_;
  const std::size_t prefix_size_;
};

}  // namespace deltaleaf::internal
