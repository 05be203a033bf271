#pragma once

#include <map>
#include <string>
#include <string_view>

namespace deltaleaf::internal {

/// A set of keys, as ranges that do not touch.
class RangeSet {
 public:
  /// From each range's first key to the first key after it.
  using Ranges = std::map<std::string, std::string, std::less<>>;
  using Range = Ranges::value_type;

  /// The keys k with begin <= k < end. If it throws, the set is as it was.
  void add(std::string begin, std::string end);
  void add_key(std::string_view key) { add(std::string(key), std::string(key) + '\0'); }
  /// If it throws, the set may have lost other keys too.
  void remove_key(std::string_view key);

  [[nodiscard]] bool empty() const { return ranges_.empty(); }
  [[nodiscard]] bool contains(std::string_view key) const { return find(key, true) != nullptr; }
  /// Whether it has a key k with begin <= k < end.
  [[nodiscard]] bool overlaps(std::string_view begin, std::string_view end) const {
    const auto next = ranges_.lower_bound(end);
    return next != ranges_.begin() && std::prev(next)->second > begin;
  }

  /// The range in which a walk from `key` starts, or null. A downward walk starts just below it.
  [[nodiscard]] const Range* find(std::string_view key, bool upward) const;
  [[nodiscard]] const Ranges& ranges() const { return ranges_; }
  void clear() { ranges_.clear(); }

 private:
  Ranges ranges_;
};

}  // namespace deltaleaf::internal
