#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "workload/sample.h"
#include "workload/spec.h"

namespace deltaleaf::bench {

/// The user's own operations. Its records are numbered in the order in which their keys appear.
struct Trace {
  /// In place of a size that the file does not give. The job's value size then holds.
  static constexpr std::uint32_t kUnsized = UINT32_MAX;

  struct Step {
    std::uint32_t record = 0;
    /// The records of a scan, or the bytes of a value.
    std::uint32_t amount = kUnsized;
    OpKind kind = OpKind::read;
    /// A read-modify-write that adds to the value's length.
    bool appends = false;
    /// Whether `amount` is the place of the value itself in `values`.
    bool has_value = false;
  };

  struct Record {
    /// The first size that the trace shows for its value.
    std::uint32_t size = kUnsized;
    /// Whether it was in the store before the trace began.
    bool loaded = false;
  };

  std::string file;
  std::vector<Step> steps;
  Strings keys;
  std::vector<Record> records;
  /// Those of a `value` column.
  Strings values;
  std::uint64_t longest_key = 0;
  std::uint64_t line_of_longest_key = 0;
  bool has_ttls = false;
  /// Changes when the file does, so that an old result is not taken for a new one.
  std::uint64_t digest = 0;
};

}  // namespace deltaleaf::bench
