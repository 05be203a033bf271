#pragma once

#include <atomic>
#include <cstdint>

#include "meter/histogram.h"
#include "workload/spec.h"

namespace deltaleaf::bench {

/// What workers did in one stage.
struct WorkTotals {
  PerKind<std::uint64_t> ops;
  std::uint64_t commits = 0;
  std::uint64_t scanned_records = 0;
  std::uint64_t inserted_bytes = 0;
  Histogram read_latency;
  Histogram write_latency;

  void clear();
  void merge(const WorkTotals& other);
};

/// A count that one thread adds to, with no locked instruction, and that any thread may read.
class SharedCount {
 public:
  void add(std::uint64_t amount) { count_.store(get() + amount, std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t get() const { return count_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> count_ = 0;
};

/// Where one thread's work is counted.
struct WorkCounts {
  /// Of the current stage.
  WorkTotals totals;
  // These two run on through the stages.
  SharedCount ops;
  SharedCount user_bytes;

  /// Counts a write, given the size of its key and value.
  void wrote(OpKind kind, std::uint64_t bytes) {
    ++totals.ops[kind];
    user_bytes.add(bytes);
    if (kind == OpKind::insert) totals.inserted_bytes += bytes;
  }
  /// Counts a write that was a commit by itself.
  void committed(OpKind kind, std::uint64_t bytes) {
    wrote(kind, bytes);
    ++totals.commits;
  }
};

}  // namespace deltaleaf::bench
