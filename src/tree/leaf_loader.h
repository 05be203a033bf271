#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "tree/leaf_decoder.h"
#include "tree/nodes.h"

namespace deltaleaf::internal {

/// Reads leaves for readers. It has a bounded number of desks, each with the memory for one read,
/// so that any number of threads stay within the budget.
class LeafLoader {
 public:
  class Desk {
   public:
    explicit Desk(const Storage& storage);

    /// Reads the leaves in one batch. There are at most batch_limit().
    Status read(std::span<const LeafRef> leaves);
    /// The checked bytes of the leaf with this index. They last until the next read().
    [[nodiscard]] Result<ExtentImage> image(std::size_t index) const;
    /// Decodes that leaf.
    Result<Shared<const Node>> node(std::size_t index, bool cache_it);

   private:
    friend class LeafLoader;

    const Storage& storage_;
    // The first stays with the desk. One for each leaf fits the pool's holes where one for all
    // would not.
    std::vector<Buffer> buffers_;
    LeafDecoder decoder_;
    std::span<const LeafRef> leaves_;
    std::vector<ReadRequest> requests_;
  };

  struct ReturnDesk {
    LeafLoader* loader;
    void operator()(Desk* desk) const;
  };
  using Lease = std::unique_ptr<Desk, ReturnDesk>;

  struct ReturnQuota {
    std::size_t leaves;
    void operator()(LeafLoader* loader) const { loader->leaves_ahead_ -= leaves; }
  };
  /// The right to hold some leaves ahead of a scan.
  using Quota = std::unique_ptr<LeafLoader, ReturnQuota>;

  explicit LeafLoader(const Storage& storage);

  /// For up to that many leaves. All scans together get a fixed share of the budget.
  Quota take_quota(std::size_t leaves);
  /// A scan that filled the cache to the brim would then evict the hot set for its next batch.
  [[nodiscard]] bool admits_scanned(const LeafRef& leaf) const {
    return storage_.cache.admits(leaf, storage_.pool.capacity() / 4);
  }

  /// Waits for a free desk. Hold one at a time.
  Lease lease();
  [[nodiscard]] std::size_t batch_limit() const { return batch_limit_; }
  /// Frees the desks, if none has been used since the last call.
  void drop_idle_desks();

 private:
  const Storage& storage_;
  const std::size_t desk_limit_;
  const std::size_t batch_limit_;
  std::atomic<std::size_t> leaves_ahead_{0};
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Desk>> idle_;
  std::size_t leased_ = 0;
  bool used_lately_ = false;
};

}  // namespace deltaleaf::internal
