#pragma once

#include <cstdint>

#include "workload/distributions.h"
#include "workload/random.h"
#include "workload/spec.h"

namespace deltaleaf::bench {

struct Operation {
  OpKind kind = OpKind::read;
  std::uint64_t record = 0;
  std::uint64_t scan_length = 0;

  friend bool operator==(const Operation&, const Operation&) = default;
};

/// Each has its own random numbers, so the window does not depend on the warm-up's length.
enum class Stage { load, warmup, prime, window };

/// One thread's place among those that share the work.
struct Lane {
  unsigned index = 0;
  unsigned count = 1;
};

/// One thread's operations. It sees the loaded records and its own inserts, so the sequence does
/// not depend on how threads interleave.
class OperationStream {
 public:
  OperationStream(const DataSpec& data, const AccessSpec& access, Stage stage, Lane lane);

  Operation next();
  /// The source of the bytes of this thread's values.
  Random& value_bytes() { return value_bytes_; }

 private:
  OpKind next_kind();
  std::uint64_t next_existing();
  std::uint64_t next_in_hotspot();
  std::uint64_t next_exponential();
  std::uint64_t next_new();
  std::uint64_t next_in_order();
  [[nodiscard]] std::uint64_t visible_record(std::uint64_t position) const;

  std::uint64_t records_;
  AccessSpec access_;
  Lane lane_;
  Random random_;
  Random value_bytes_;
  Zipf zipf_;
  Shuffle shuffle_;
  MixgraphKeys mixgraph_;
  RangeSampler scan_lengths_;
  /// The last kind in the mix, which also takes what rounding leaves over.
  OpKind last_kind_ = OpKind::read;
  std::uint64_t position_;
  std::uint64_t inserted_ = 0;
};

}  // namespace deltaleaf::bench
