#pragma once

#include <future>
#include <memory>
#include <vector>

#include "tree/leaf_loader.h"

namespace deltaleaf::internal {

/// The leaves that one scan has asked for and not reached yet, in batches, in its order.
class ReadAhead {
 public:
  struct Request {
    std::vector<LeafRef> leaves;
    Epochs::Guard blocks;
    LeafLoader::Quota quota;
  };

  /// Reads a batch now, or on a thread of its own while the scan goes through the one before.
  /// A leaf that cannot be read is left out: the scan meets that failure if it gets there.
  void add(LeafLoader& loader, Request request, bool in_background);

  [[nodiscard]] bool has(const NodeId& id) const;
  /// Waits for a leaf that it has(), and drops those before it. Null if the read failed.
  Shared<const Node> take(const NodeId& id);
  void clear() { batches_.clear(); }

  [[nodiscard]] std::size_t batches() const { return batches_.size(); }

 private:
  using Nodes = std::vector<Shared<const Node>>;

  struct Batch {
    std::vector<LeafRef> leaves;
    LeafLoader::Quota quota;
    Epochs::Guard blocks;
    Nodes nodes;
    std::size_t taken = 0;
    // Last, since destroying it waits for the thread that uses the rest.
    std::future<void> loading;

    void load(LeafLoader& loader);
    [[nodiscard]] std::size_t index_of(const NodeId& id) const;
  };

  std::vector<std::unique_ptr<Batch>> batches_;
};

}  // namespace deltaleaf::internal
