#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "deltaleaf/export.h"
#include "deltaleaf/stats.h"
#include "deltaleaf/status.h"

namespace deltaleaf {

namespace internal {
class Commons;
}

inline constexpr std::size_t kMinRuntimeBudget = std::size_t{4} << 20;

struct RuntimeOptions {
  /// As Options::memory_budget, for all the stores together. Allow 32 KiB or more for each.
  std::size_t memory_budget = std::size_t{64} << 20;
  /// The most threads that flush, sync and take checkpoints, from 2 to 1,024. Long scans get up to
  /// three more. One store uses at most half of them, or three if that is more.
  unsigned threads = 8;
};

struct RuntimeStats {
  /// Now open.
  std::uint64_t stores = 0;
  /// Started so far.
  std::uint64_t threads = 0;
  Stats::Memory memory;
};

/// One memory budget, one set of threads and the I/O rings, for any number of stores. Give it to
/// each as Options::runtime. Copies are the same runtime, which lasts as long as a copy or a store.
class DELTALEAF_API Runtime {
 public:
  static Result<Runtime> create(const RuntimeOptions& options = {});

  /// No runtime.
  Runtime() = default;

  explicit operator bool() const { return commons_ != nullptr; }
  [[nodiscard]] RuntimeStats stats() const;

 private:
  friend class internal::Commons;

  std::shared_ptr<internal::Commons> commons_;
};

}  // namespace deltaleaf
