#include "tree/read_ahead.h"

#include <algorithm>
#include <system_error>

#include "base/signals_blocked.h"

namespace deltaleaf::internal {

void ReadAhead::Batch::load(LeafLoader& loader) {
  const Epochs::Guard while_reading = std::move(blocks);
  nodes.resize(leaves.size());
  const LeafLoader::Lease desk = loader.lease();
  if (!desk->read(leaves)) return;
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    if (Result<Shared<const Node>> leaf = desk->node(i, loader.admits(leaves[i]))) {
      nodes[i] = std::move(*leaf);
    }
  }
}

std::size_t ReadAhead::Batch::index_of(const NodeId& id) const {
  std::size_t index = taken;
  while (index < leaves.size() && NodeId::of(leaves[index]) != id) ++index;
  return index;
}

void ReadAhead::add(LeafLoader& loader, Request request, bool in_background) {
  Batch& batch = *batches_.emplace_back(new Batch{.leaves = std::move(request.leaves),
                                                  .quota = std::move(request.quota),
                                                  .blocks = std::move(request.blocks)});
  if (in_background) {
    try {
      const SignalsBlocked blocked;
      batch.loading = std::async(std::launch::async, [&batch, &loader] { batch.load(loader); });
      return;
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): it is read here instead.
    }
  }
  batch.load(loader);
}

bool ReadAhead::has(const NodeId& id) const {
  return std::ranges::any_of(
      batches_, [&](const auto& batch) { return batch->index_of(id) < batch->leaves.size(); });
}

Shared<const Node> ReadAhead::take(const NodeId& id) {
  while (batches_.front()->index_of(id) == batches_.front()->leaves.size()) {
    batches_.erase(batches_.begin());
  }
  Batch& batch = *batches_.front();
  if (batch.loading.valid()) batch.loading.get();
  batch.taken = batch.index_of(id) + 1;
  Shared<const Node> leaf = std::move(batch.nodes[batch.taken - 1]);
  if (batch.taken == batch.leaves.size()) batches_.erase(batches_.begin());
  return leaf;
}

}  // namespace deltaleaf::internal
