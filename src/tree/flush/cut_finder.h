#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "format/page.h"

namespace deltaleaf::internal {

/// Looks for places to end pages where the separators are short. Every one is stored in a twig, and
/// written with each flush of it, so a long one costs more than a page that is less full.
class CutFinder {
 public:
  /// A separator of more bytes than this is worth avoiding.
  static constexpr std::size_t kLongSeparator = 48;

  CutFinder(std::size_t page_size, std::string_view prefix)
      : page_size_(page_size), sizer_(page_size, prefix) {}

  /// In order. Each key stays in place until the next has come.
  void add(const Record& record);

  /// The numbers of the records that should start a page, the last first. Nothing if any cut is as
  /// good as another. A page that is full before its cut has to end where it is.
  [[nodiscard]] std::vector<std::size_t> finish() const;

 private:
  struct Place {
    std::size_t share_before;
    std::size_t separator;
  };

  const std::size_t page_size_;
  PageSizer sizer_;
  std::string_view last_key_;
  std::vector<Place> places_;
};

}  // namespace deltaleaf::internal
