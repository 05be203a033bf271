#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/checksum.h"
#include "format/child_ref.h"
#include "format/record.h"

namespace deltaleaf::internal {

/// Where the free room goes when records need several pages.
enum class Fill : std::uint8_t {
  even,
  /// To the last page, as keys are arriving in ascending order.
  ascending,
  /// To the first.
  descending,
};

/// How much of a page a record takes: its bytes, or half its weight if that is more.
inline std::size_t page_share(std::size_t encoded_size, std::size_t weight) {
  return std::max(encoded_size, (weight + 1) / 2);
}

/// Decides where pages end.
class PageCutter {
 public:
  /// `total` is the sum of the records' shares, and `largest` the largest, were they one page.
  PageCutter(std::size_t page_size, std::size_t total, std::size_t largest, Fill fill)
      : page_size_(page_size), left_(total), largest_(largest), fill_(fill) {}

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

/// Encodes one page.
class PageWriter {
 public:
  PageWriter(std::span<char> page, std::string_view prefix)
      : page_(page), end_(page.data()), writer_(prefix) {}

  [[nodiscard]] std::size_t share() const { return share_; }

  /// False if the record does not fit.
  bool add(const Record& record) {
    const std::size_t weight = writer_.prefix_size() + record.weight();
    const std::size_t share = page_share(writer_.size(record), weight);
    if (share_ + share > page_.size()) return false;
    share_ += share;
    end_ = writer_.write(end_, record);
    ref_.weight += static_cast<std::uint16_t>(weight);
    ++ref_.page_records;
    if (record.kind == Kind::put_large) ref_.may_own_large_values = true;
    return true;
  }

  /// Pads with zeros (I5).
  LeafRef finish(Address extent) {
    ref_.extent = extent;
    ref_.page_bytes = static_cast<std::uint16_t>(end_ - page_.data());
    ref_.page_checksum = checksum32({page_.data(), ref_.page_bytes});
    std::fill(end_, page_.data() + page_.size(), 0);
    return ref_;
  }

  [[nodiscard]] std::span<char> page() const { return page_; }

 private:
  std::span<char> page_;
  char* end_;
  RecordWriter writer_;
  std::size_t share_ = 0;
  LeafRef ref_;
};

}  // namespace deltaleaf::internal
