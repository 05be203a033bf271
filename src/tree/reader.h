#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/fork_guard.h"
#include "tree/leaf_loader.h"
#include "tree/live_tree.h"
#include "tree/read_ahead.h"

namespace deltaleaf::internal {

/// The state that a reader sees: the live tree with the deltas up to `sequence`, or once a cut has
/// pinned a root for it, that stored tree.
struct Moment {
  Sequence sequence = Sequence::none;
  std::atomic<const TreeRoot*> pinned{nullptr};
};

/// The keys k with begin <= k < end that one leaf answers for, and the deltas on top of it.
struct Window {
  struct Delta {
    std::uint32_t offset;
    std::uint16_t key_size;
    std::uint16_t value_size;
    Kind kind;
  };

  /// Where the next window in the same direction starts.
  std::string edge;
  /// Whether that is the leaf's own fence.
  bool whole_leaf = false;
  /// Null where there is none, or it could not be read.
  Shared<const Node> leaf;
  /// Copies, in the direction of travel, so that a cursor at rest keeps no buffer alive.
  std::vector<Delta> deltas;
  std::string delta_bytes;
  ReadAhead ahead;
  /// Where the leaves that it has asked for end.
  std::string frontier;
  /// The leaves that this scan has not found in the cache so far.
  std::size_t misses = 0;
  std::size_t delta_limit = 0;

  [[nodiscard]] Record delta(std::size_t i) const {
    const Delta& d = deltas[i];
    const char* key = delta_bytes.data() + d.offset;
    return {{key, d.key_size}, {key + d.key_size, d.value_size}, d.kind};
  }
};

/// Reads the tree without locks.
class Reader {
 public:
  enum class Found : std::uint8_t {
    no,
    yes,
    /// The leaves are already past a moment that was not registered as a snapshot.
    too_late,
  };

  /// With `use_threads`, long scans read ahead in the background.
  Reader(LiveTree& tree, bool use_threads)
      : tree_(tree),
        storage_(tree.storage()),
        loader_(storage_),
        scan_workers_("deltaleaf-scan", use_threads ? LeafLoader::kBatchesAhead : 0) {}

  /// Called after every few misses, so that the cache can claim memory from the deltas.
  void on_misses(std::function<void()> callback) { on_misses_ = std::move(callback); }
  /// Refuses new reads, and waits for those under way.
  void close();
  [[nodiscard]] bool closed() const {
    return closed_.load(std::memory_order_relaxed) || fork_.in_child();
  }
  [[nodiscard]] bool in_forked_child() const { return fork_.in_child(); }
  [[nodiscard]] Error why_closed() const;

  Result<Found> get(const Moment& moment, std::string_view key, std::string& value);

  // These need a registered moment.

  Result<std::vector<std::optional<std::string>>> multi_get(const Moment& moment,
                                                            std::span<const std::string> keys);
  /// The window that starts at `from` and runs toward `limit`. Downward, `from` itself is left out.
  /// After a failure, the window has its edge and whatever could be read.
  Status fetch(const Moment& moment, std::string_view from, bool upward, std::string_view limit,
               Window& window);
  Status read_large(const LargeValueRef& ref, std::string& value);

  struct LeafPlace {
    LeafRef ref;
    /// Empty for the last leaf.
    std::string upper;
    /// While it lives, the leaf's blocks are not reused.
    Epochs::Guard blocks;
  };
  /// Finds the leaf that `key` belongs to, without reading it.
  Result<LeafPlace> find_leaf(const Moment& moment, std::string_view key);
  /// Brings that leaf into the cache. Null if there is none.
  Result<Shared<const Node>> load_leaf(const Moment& moment, std::string_view key);

  LeafLoader& loader() { return loader_; }
  [[nodiscard]] std::uint64_t hits() const { return hits_.total(); }
  [[nodiscard]] std::uint64_t misses() const { return misses_.load(std::memory_order_relaxed); }

 private:
  class Descent;
  struct Lookup;
  class ScanReads;

  Result<Found> look_up(const Moment& moment, std::string_view key, std::string& value,
                        Lookup& rest);
  ExtentPart plan_read(std::string_view key, Lookup& rest);
  static Result<Found> finish_lookup(LeafLoader::Desk& desk, std::size_t index,
                                     std::string_view key, std::string& value, Lookup& rest);
  Result<Shared<const Node>> read_leaf(const LeafRef& leaf, bool cache_it);
  void count_misses(std::size_t count);

  LiveTree& tree_;
  const Storage& storage_;
  std::atomic<bool> closed_{false};
  ForkGuard fork_;
  std::function<void()> on_misses_;
  ShardedCounter hits_;
  std::atomic<std::uint64_t> misses_{0};
  LeafLoader loader_;
  WorkerPool scan_workers_;
};

}  // namespace deltaleaf::internal
