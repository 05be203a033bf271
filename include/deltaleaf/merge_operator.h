#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "deltaleaf/export.h"
#include "deltaleaf/status.h"

namespace deltaleaf {

inline constexpr std::size_t kMaxMergeOperatorNameSize = 255;

/// What Db::merge does to a key's value. Without a name it stands for no operator.
struct DELTALEAF_API MergeOperator {
  /// Changes `value` by one operand. For a missing key `value` is empty, and must be given one.
  ///
  /// It runs later, on readers' threads and the store's own, several at once, and may see an
  /// operand more than once. So it must always give the same result, and must not call the store.
  /// If it fails or throws, reading the key fails, and the store keeps the value and the operands.
  using Apply = std::function<Status(std::string_view key, std::optional<std::string>& value,
                                     std::string_view operand)>;

  /// The store records it at a tree's first merge. Names that start with "deltaleaf." are taken.
  std::string name{};
  Apply apply{};
  /// Operands have the form of values, and one applied to another gives an operand that does the
  /// work of both. A hot key's operands then reach the device as one.
  bool is_associative = false;
  /// Unless it is 0, merge() refuses an operand of any other size.
  std::size_t operand_size = 0;

  // A store that has recorded one of the built-in operators finds it by itself from then on.

  /// These three work on signed 8-byte little-endian integers. A sum wraps around.
  static MergeOperator add();
  static MergeOperator min();
  static MergeOperator max();
  /// Adds the operand's bytes to the value's end.
  static MergeOperator append();
};

}  // namespace deltaleaf
