#include "runtime/commons.h"

#include "base/errors.h"

namespace deltaleaf::internal {

std::size_t flushers_for(const Options& options, const BudgetPlan& plan, bool is_packed) {
  return std::clamp<std::size_t>(options.flush_threads, 1,
                                 is_packed ? plan.most_packing_flushers : plan.most_flushers);
}

Commons::Commons(std::unique_ptr<Arena> memory, const Shape& shape)
    : arena(std::move(memory)),
      pool(*arena, shape.is_shared),
      cache(pool, retired),
      split(pool.plan()),
      executor(shape.threads),
      scanners("deltaleaf-scan", shape.scan_threads, !shape.is_shared) {
  if (!shape.is_shared) return;
  rings = std::make_shared<RingPool>(RingPool::kAnyFile, true);
  sharing.emplace(pool, cache, split, executor, shape.threads);
}

Result<std::shared_ptr<Commons>> Commons::create(const Shape& shape) {
  auto arena = std::make_unique<Arena>(shape.budget);
  if (!arena->mapped()) {
    return Error(ErrorCode::out_of_memory, "the system refused a memory_budget of " +
                                               std::to_string(shape.budget) + " bytes");
  }
  // In a forked child the threads are gone and locks may be held, so everything is left as it is.
  return std::shared_ptr<Commons>(new Commons(std::move(arena), shape), [](Commons* unused) {
    if (!unused->in_forked_child()) delete unused;
  });
}

Result<std::shared_ptr<Commons>> Commons::for_runtime(const RuntimeOptions& options) {
  constexpr unsigned kMostThreads = 1024;
  constexpr std::size_t kScanThreads = 3;
  if (options.memory_budget < kMinRuntimeBudget || options.memory_budget > kMaxMemoryBudget) {
    return Error(ErrorCode::invalid_argument, "the runtime's memory_budget is " +
                                                  std::to_string(options.memory_budget) +
                                                  "; it must be from 4 MiB to 4 TiB");
  }
  if (options.threads < 2 || options.threads > kMostThreads) {
    return Error(ErrorCode::invalid_argument, "the runtime's threads is " +
                                                  std::to_string(options.threads) +
                                                  "; it must be from 2 to 1024");
  }
  return create({options.memory_budget, options.threads, kScanThreads, true});
}

Result<std::shared_ptr<Commons>> Commons::for_one_store(const Options& options) {
  // For checkpoints, for the WAL, and for events.
  const std::size_t others = *options.on_event ? 3 : 2;
  return create({options.memory_budget,
                 flushers_for(options, BudgetPlan(options.memory_budget), false) + others,
                 options.flush_threads != 0 ? BudgetPlan::kBatchesAhead : 0});
}

void Commons::close() {
  executor.stop();
  scanners.stop();
  cache.close();
  arena->release_unused_pages();
}

RuntimeStats Commons::stats() {
  if (in_forked_child()) return {};
  return {.stores = sharing->members(),
          .threads = executor.threads() + scanners.threads(),
          .memory = {.budget = arena->capacity(),
                     .used = arena->used(),
                     .peak = arena->peak(),
                     .deltas = sharing->pending_bytes(),
                     .cache = cache.bytes()}};
}

}  // namespace deltaleaf::internal
