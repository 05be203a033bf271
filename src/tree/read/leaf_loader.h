#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "tree/read/read_buffer.h"

namespace deltaleaf::internal {

/// Reads leaves for readers. It lends a bounded number of buffers, so that any number of threads
/// stay within the budget.
class LeafLoader {
 public:
  struct GiveBack {
    LeafLoader* loader;
    void operator()(ReadBuffer* buffer) const;
  };
  using Lease = std::unique_ptr<ReadBuffer, GiveBack>;

  /// The memory of one batch ahead of a scan, or of many lookups. All of those together get a fixed
  /// share of the budget.
  class Quota {
   public:
    explicit Quota(LeafLoader& loader) : loader_(&loader) {}
    Quota(Quota&& other) noexcept
        : loader_(other.loader_), bytes_(std::exchange(other.bytes_, 0)) {}
    Quota& operator=(Quota&&) = delete;
    ~Quota() { loader_->bytes_ahead_ -= bytes_; }

    /// False if there is no room for the leaf.
    bool add(const LeafRef& leaf) { return add(leaf.blocks_in_use() * kBlockSize + leaf.weight); }
    bool add(std::size_t bytes);

   private:
    LeafLoader* loader_;
    std::size_t bytes_ = 0;
  };

  explicit LeafLoader(const Storage& storage);

  /// Waits for a free buffer. Hold one at a time.
  Lease lease();
  Result<Shared<const Node>> read_leaf(const LeafRef& leaf, bool cache_it);
  [[nodiscard]] bool admits(const LeafRef& leaf) const { return storage_.cache.admits(leaf); }
  /// How many leaves of any size make a batch, and how many a scan may ask its Quota for.
  [[nodiscard]] std::size_t batch_limit() const { return batch_limit_; }
  [[nodiscard]] std::size_t scan_batch_limit() const;
  /// Frees the buffers, if none has been used since the last call.
  void drop_unused_buffers();
  /// Frees those that nobody is using now.
  void drop_idle_buffers();

 private:
  const Storage& storage_;
  const std::size_t buffer_limit_;
  const std::size_t batch_limit_;
  std::atomic<std::size_t> bytes_ahead_{0};
  // It has the rank of read_buffers, and guards the rest.
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<ReadBuffer>> idle_;
  std::size_t leased_ = 0;
  bool used_lately_ = false;
};

}  // namespace deltaleaf::internal
