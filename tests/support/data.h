#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "support/random.h"

namespace deltaleaf::test {

enum class KeyShape : std::uint8_t {
  /// Short keys and values: many records in each leaf, and long logs.
  small,
  /// The empty key, 0x00 and 0xFF bytes, keys that are prefixes of others, and all sizes of value.
  awkward,
  /// Groups of keys that differ only after 1,000 bytes. Their separators are long, so a little
  /// data makes a tree of many levels.
  deep,
  /// Keys that part, or end, at every turn of the pieces that they are stored in. They need
  /// Options::max_key_size.
  lengthy,
};

[[nodiscard]] std::string name_of(KeyShape shape);

/// Eight bytes that sort as the number does.
[[nodiscard]] std::string numbered_key(std::uint64_t number);
[[nodiscard]] std::uint64_t number_of(std::string_view key);

[[nodiscard]] std::string shaped_key(KeyShape shape, std::uint64_t index);
[[nodiscard]] std::string shaped_value(KeyShape shape, Random& random);

/// A value that a reader can make again from `stamp`.
[[nodiscard]] std::string stamped_value(std::uint64_t stamp, std::size_t size);

/// The same, with zeros for its second half, so that it compresses to about half its size.
[[nodiscard]] std::string half_empty_value(std::uint64_t stamp, std::size_t size);

}  // namespace deltaleaf::test
