#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/bytes.h"

namespace deltaleaf::internal {

/// An item's number in the low half, and four bytes of its key in the high half.
using SortEntry = std::uint64_t;

inline std::uint32_t item_of(SortEntry entry) { return static_cast<std::uint32_t>(entry); }

/// Orders `entries` by their high halves, keeping ties in order. `spare` is as long.
void sort_by_head(std::span<SortEntry> entries, std::span<SortEntry> spare);

namespace key_sort {

template <class KeyOf>
void sort_from(std::span<SortEntry> entries, std::span<SortEntry> spare, const KeyOf& key_of) {
  const std::string_view first = key_of(item_of(entries[0]));
  std::size_t shared = first.size();
  for (const SortEntry entry : entries) {
    shared = common_prefix({first.data(), shared}, key_of(item_of(entry)));
  }
  for (SortEntry& entry : entries) {
    entry = SortEntry{head_of(after(key_of(item_of(entry)), shared))} << 32 | item_of(entry);
  }
  sort_by_head(entries, spare);

  const auto precedes = [&](SortEntry a, SortEntry b) {
    const int order = compare(key_of(item_of(a)), key_of(item_of(b)));
    return order != 0 ? order < 0 : item_of(a) < item_of(b);
  };
  for (auto tie = entries.begin(); tie != entries.end();) {
    auto end = tie + 1;
    while (end != entries.end() && *end >> 32 == *tie >> 32) ++end;
    if (end - tie > 1 && !std::is_sorted(tie, end, precedes)) std::sort(tie, end, precedes);
    tie = end;
  }
}

}  // namespace key_sort

/// Fills `entries` with the items 0, 1, ... in key order, equal keys in item order. A radix sort of
/// key heads does most of it, as comparing keys through pointers costs several times more.
template <class KeyOf>
void sort_by_key(std::span<SortEntry> entries, std::span<SortEntry> spare, const KeyOf& key_of) {
  bool sorted = true;
  for (std::uint32_t item = 0; item < entries.size(); ++item) {
    entries[item] = item;
    sorted = sorted && (item == 0 || compare(key_of(item - 1), key_of(item)) <= 0);
  }
  if (!sorted) key_sort::sort_from(entries, spare, key_of);
}

/// Shortens what sort_by_key() gave to the last item of each key, and calls drop() for the others.
template <class KeyOf, class Drop>
std::span<SortEntry> keep_last_of_each_key(std::span<SortEntry> entries, const KeyOf& key_of,
                                           Drop drop) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (i + 1 < entries.size() && entries[i] >> 32 == entries[i + 1] >> 32 &&
        compare(key_of(item_of(entries[i])), key_of(item_of(entries[i + 1]))) == 0) {
      drop(item_of(entries[i]));
    } else {
      entries[kept++] = entries[i];
    }
  }
  return entries.first(kept);
}

}  // namespace deltaleaf::internal
