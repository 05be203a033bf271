#pragma once

#include <cstdint>
#include <optional>
#include <source_location>
#include <string_view>
#include <vector>

#include "deltaleaf/tree.h"

namespace deltaleaf::test {

/// The ticks of one clock, which all threads share, before and after a call.
struct Interval {
  /// A write with this end may or may not have taken effect.
  static constexpr std::uint64_t kNever = UINT64_MAX;

  std::uint64_t begin = 0;
  std::uint64_t end = kNever;

  static std::uint64_t tick();
};

/// What threads wrote and read, and when. Each thread fills its own, so no lock orders them.
class Observations {
 public:
  /// An absent value is a remove, or a missing key. `key` is an index among all possible keys.
  using Value = std::optional<std::string_view>;
  void wrote(Tree tree, std::size_t key, Value value, Interval when);
  /// A failure names the line that made the read, which tells its kind.
  void read(Tree tree, std::size_t key, Value value, Interval when,
            std::source_location where = std::source_location::current());
  /// From `begin` on, the keys of a tree that was dropped may be missing.
  void dropped(Tree tree, std::uint64_t begin);

  void add(const Observations& other);

  /// Requires that each read saw a write which had begun before the read ended, and which no
  /// other write had surely replaced before the read began.
  void require_no_stale_or_missing_value() const;

 private:
  struct Event {
    std::uint32_t tree = 0;
    std::size_t key = 0;
    std::optional<std::size_t> value_hash;
    Interval when;
    std::uint32_t line = 0;
  };

  static Event event(Tree tree, std::size_t key, Value value, Interval when);
  [[nodiscard]] bool explains(const std::vector<Event>& writes, const Event& read) const;

  std::vector<Event> writes_;
  std::vector<Event> reads_;
  std::vector<Event> drops_;
};

}  // namespace deltaleaf::test
