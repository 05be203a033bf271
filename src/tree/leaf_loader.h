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
  /// What one scan may have under way, and all of them together.
  static constexpr std::size_t kBatchesAhead = 5;

  class Desk {
   public:
    explicit Desk(const Storage& storage);

    /// Reads the leaves in one batch.
    Status read(std::span<const LeafRef> leaves);
    Status read(std::span<const ExtentPart> parts);
    /// The checked bytes of the leaf with this index. They last until the next read().
    [[nodiscard]] Result<ExtentImage> image(std::size_t index) const;
    /// Decodes that leaf, which was read whole.
    Result<Shared<const Node>> node(std::size_t index, bool cache_it);
    /// Puts one record of that leaf in the cache.
    void cache_record(const NodeId& id, const Record& record);

   private:
    friend class LeafLoader;

    Status read_parts();

    const Storage& storage_;
    // The first stays with the desk. One for each leaf fits the pool's holes where one for all
    // would not.
    std::vector<Buffer> buffers_;
    LeafDecoder decoder_;
    std::vector<ExtentPart> parts_;
    std::vector<ReadRequest> requests_;
  };

  struct ReturnDesk {
    LeafLoader* loader;
    void operator()(Desk* desk) const;
  };
  using Lease = std::unique_ptr<Desk, ReturnDesk>;

  /// The memory of one batch ahead of a scan. All scans together get a fixed share of the budget.
  class Quota {
   public:
    explicit Quota(LeafLoader& loader) : loader_(&loader) {}
    Quota(Quota&& other) noexcept
        : loader_(other.loader_), bytes_(std::exchange(other.bytes_, 0)) {}
    Quota& operator=(Quota&&) = delete;
    ~Quota() { loader_->bytes_ahead_ -= bytes_; }

    /// False if there is no room for the leaf.
    bool add(const LeafRef& leaf);

   private:
    LeafLoader* loader_;
    std::size_t bytes_ = 0;
  };

  explicit LeafLoader(const Storage& storage);

  /// Waits for a free desk. Hold one at a time.
  Lease lease();
  [[nodiscard]] bool admits(const LeafRef& leaf) const { return storage_.cache.admits(leaf); }
  /// How many leaves of any size make a batch, and how many a scan may ask its Quota for.
  [[nodiscard]] std::size_t batch_limit() const { return batch_limit_; }
  [[nodiscard]] std::size_t scan_batch_limit() const;
  /// Frees the desks, if none has been used since the last call.
  void drop_idle_desks();

 private:
  const Storage& storage_;
  const std::size_t desk_limit_;
  const std::size_t batch_limit_;
  std::atomic<std::size_t> bytes_ahead_{0};
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Desk>> idle_;
  std::size_t leased_ = 0;
  bool used_lately_ = false;
};

}  // namespace deltaleaf::internal
