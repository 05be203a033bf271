#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "deltaleaf/cursor.h"
#include "deltaleaf/expiry.h"

namespace deltaleaf {

/// About how much a range holds.
struct Estimate {
  std::uint64_t keys = 0;
  /// Of the keys and values, as a program sees them.
  std::uint64_t bytes = 0;
};

/// What Db::verify looked at, and what it found.
struct VerifyReport {
  std::uint64_t inner_nodes = 0;
  std::uint64_t leaves = 0;
  /// In all trees.
  std::uint64_t records = 0;
  std::uint64_t large_values = 0;
  /// One sentence for each damaged thing, with its block and keys; the first 1,000.
  std::vector<std::string> damage;
};

struct LostRange {
  /// Empty for the default tree.
  std::string tree;
  KeyRange keys;
  std::string cause;
};

struct SalvageReport {
  std::uint64_t records_copied = 0;
  /// Keys in these ranges may be missing from the copy.
  std::vector<LostRange> lost;
  /// Damage that belongs to no key range, such as commits lost from the WAL.
  std::vector<std::string> notes;
};

/// One leaf as it lies on the device.
struct ExtentReport {
  struct Record {
    /// Empty for the default tree.
    std::string tree;
    std::string key;
    /// Absent for a remove and for a large value.
    std::optional<std::string> value;
    /// Not 0 for a large value, which has blocks of its own.
    std::uint64_t large_value_size = 0;
    /// The merge operands on top of the value, and their bytes. With any, an absent value is no
    /// remove. Those that lie together in blocks of their own count as one.
    std::uint64_t operands = 0;
    std::uint64_t operand_bytes = 0;
    std::optional<TimePoint> expires_at{};
  };

  /// The page's blocks in use, or one log block. Each block has records, then zeros.
  struct Part {
    std::uint64_t block = 0;
    std::uint64_t size = 0;
    std::uint64_t used_bytes = 0;
    /// Counted past `used_bytes`. Fewer than the rest only where a crash cut an append.
    std::uint64_t zero_bytes = 0;
    std::vector<Record> records;
  };

  Part page;
  /// The log blocks in use, oldest first.
  std::vector<Part> log;
  std::uint32_t unused_log_blocks = 0;
  /// The blocks of its twig's log that have deltas for it, oldest first, with those deltas alone.
  /// They are newer than all of the above.
  std::vector<Part> twig_log;
};

}  // namespace deltaleaf
