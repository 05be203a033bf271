#pragma once

#include <atomic>
#include <functional>

#include "base/worker_pool.h"
#include "tree/history/history.h"
#include "tree/live/live_tree.h"
#include "tree/read/filter_credit.h"
#include "tree/read/leaf_loader.h"
#include "tree/read/window_shelf.h"

namespace deltaleaf::internal {

/// What all readers of one store share.
class ReadPath {
 public:
  /// Long scans read ahead on the threads of `scanners`, if that may have any.
  ReadPath(LiveTree& live_tree, History& past, StoreClock& time, WorkerPool& scanners)
      : tree(live_tree),
        history(past),
        clock(time),
        storage(live_tree.storage()),
        loader(storage),
        shelf(storage.pool.plan()),
        scan_workers(scanners) {}

  /// Called when reads have left work for the flushers: after every few misses, so that the cache
  /// can claim memory from the deltas, and when one has found an emptied segment.
  void on_demand(std::function<void()> callback) { on_demand_ = std::move(callback); }
  /// The caller holds a guard on the blocks, so that the store cannot finish closing.
  void demand() const {
    if (on_demand_) on_demand_();
  }
  /// Reading the log of the twig that `key` belongs to has cost this much.
  void charge_twig_log(std::string_view key, std::size_t cost) {
    if (!tree.drain_requests.charge(key, cost)) return;
    const Epochs::Guard blocks = storage.reclaimer.protect_blocks();
    if (storage.state.check_writable()) demand();
  }
  void count_miss(std::size_t count = 1) {
    constexpr std::uint64_t kMissesPerDemand = 32;
    const std::uint64_t before = misses_.fetch_add(count, std::memory_order_relaxed);
    if (before / kMissesPerDemand != (before + count) / kMissesPerDemand) demand();
  }
  [[nodiscard]] std::uint64_t misses() const { return misses_.load(std::memory_order_relaxed); }

  /// Waits for the reads under way, once the store refuses new ones, and frees what it can.
  void close() {
    storage.reclaimer.wait_for_readers();
    shelf.clear();
    loader.drop_idle_buffers();
  }

  LiveTree& tree;
  History& history;
  StoreClock& clock;
  const Storage& storage;
  LeafLoader loader;
  WindowShelf shelf;
  WorkerPool& scan_workers;
  FilterCredit page_filters;
  ShardedCounter hits{storage.state.counters, CounterShards::Name::hits};
  /// The pending removes, and the deltas too new to be seen, that scans have stepped over.
  ShardedCounter deltas_skipped{storage.state.counters, CounterShards::Name::deltas_skipped};
  ShardedCounter operands_read{storage.state.counters, CounterShards::Name::operands_read};

 private:
  std::function<void()> on_demand_;
  std::atomic<std::uint64_t> misses_{0};
};

}  // namespace deltaleaf::internal
