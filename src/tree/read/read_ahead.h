#pragma once

#include <memory>
#include <vector>

#include "base/worker_pool.h"
#include "tree/read/leaf_loader.h"

namespace deltaleaf::internal {

/// The leaves that one scan has asked for and not reached yet, in batches, in its order.
class ReadAhead {
 public:
  struct Request {
    std::vector<LeafRef> leaves;
    Epochs::Guard blocks;
    LeafLoader::Quota quota;
  };

  /// Reads a batch now, or hands it to `workers` while the scan goes through the one before.
  /// A leaf that cannot be read is left out: the scan meets that failure if it gets there.
  void add(LeafLoader& loader, Request request, WorkerPool* workers);

  [[nodiscard]] bool has(const NodeId& id) const;
  /// Waits for a leaf that it has(), and drops those before it. Null if the read failed.
  Shared<const Node> take(const NodeId& id);
  void clear() { batches_.clear(); }

  [[nodiscard]] std::size_t batches() const { return batches_.size(); }
  [[nodiscard]] std::size_t leaves() const;

 private:
  class Batch final : public WorkerPool::Job {
   public:
    Batch(LeafLoader& loader, Request request);
    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;
    ~Batch();

    void start(WorkerPool* workers);
    [[nodiscard]] bool has(const NodeId& id) const { return index_of(id) < nodes_.size(); }
    Shared<const Node> take(const NodeId& id);
    [[nodiscard]] std::size_t leaves_left() const { return nodes_.size() - taken_; }

   private:
    void run() noexcept override;
    [[nodiscard]] std::size_t index_of(const NodeId& id) const;

    LeafLoader& loader_;
    Request request_;
    std::vector<Shared<const Node>> nodes_;
    std::size_t taken_ = 0;
    // Set for as long as they may have the batch.
    WorkerPool* workers_ = nullptr;
  };

  std::vector<std::unique_ptr<Batch>> batches_;
};

}  // namespace deltaleaf::internal
