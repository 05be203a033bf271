#pragma once

#include <memory>
#include <optional>

#include "base/fork_guard.h"
#include "base/worker_pool.h"
#include "deltaleaf/options.h"
#include "io/ring_pool.h"
#include "runtime/sharing.h"

namespace deltaleaf::internal {

/// What a Runtime holds for its stores. A store that is opened without one has its own.
class Commons {
 public:
  static Result<std::shared_ptr<Commons>> for_runtime(const RuntimeOptions& options);
  static Result<std::shared_ptr<Commons>> for_one_store(const Options& options);
  /// Null for no runtime.
  static const std::shared_ptr<Commons>& of(const Runtime& runtime) { return runtime.commons_; }

  [[nodiscard]] bool is_shared() const { return sharing.has_value(); }
  [[nodiscard]] bool in_forked_child() const { return fork_.in_child(); }
  /// For those of one store, once that has closed: ends the threads, and frees the memory.
  void close();
  RuntimeStats stats();

  const std::unique_ptr<Arena> arena;
  /// For the cache's tables.
  Pool pool;
  Retired retired;
  CacheTable cache;
  BudgetSplit split;
  Executor executor;
  WorkerPool scanners;
  /// Only a runtime has these two.
  std::shared_ptr<RingPool> rings;
  std::optional<Sharing> sharing;

 private:
  struct Shape {
    std::size_t budget = 0;
    std::size_t threads = 0;
    std::size_t scan_threads = 0;
    bool is_shared = false;
  };

  Commons(std::unique_ptr<Arena> memory, const Shape& shape);
  static Result<std::shared_ptr<Commons>> create(const Shape& shape);

  ForkGuard fork_;
};

/// How many flushes a store with a budget of its own may have under way.
std::size_t flushers_for(const Options& options, const BudgetPlan& plan, bool is_packed);

inline constexpr std::size_t kMaxMemoryBudget = std::size_t{1} << 42;

}  // namespace deltaleaf::internal
