#include "tree/read/read_ahead.h"

#include <algorithm>

namespace deltaleaf::internal {

ReadAhead::Batch::Batch(LeafLoader& loader, Request request)
    : loader_(loader), request_(std::move(request)), nodes_(request_.leaves.size()) {}

ReadAhead::Batch::~Batch() {
  if (workers_ != nullptr) workers_->withdraw(*this);
}

void ReadAhead::Batch::start(WorkerPool* workers) {
  if (workers == nullptr || !workers->submit(*this)) return run();
  workers_ = workers;
}

void ReadAhead::Batch::run() noexcept {
  const Epochs::Guard while_reading = std::move(request_.blocks);
  try {
    const LeafLoader::Lease buffer = loader_.lease();
    if (!buffer->read(request_.leaves)) return;
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      if (Result<Shared<const Node>> leaf = buffer->node(i, loader_.admits(request_.leaves[i]))) {
        nodes_[i] = std::move(*leaf);
      }
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): the scan reads the rest on its own thread.
  }
}

std::size_t ReadAhead::Batch::index_of(const NodeId& id) const {
  std::size_t index = taken_;
  while (index < nodes_.size() && NodeId::of(request_.leaves[index]) != id) ++index;
  return index;
}

Shared<const Node> ReadAhead::Batch::take(const NodeId& id) {
  if (workers_ != nullptr && std::exchange(workers_, nullptr)->withdraw(*this)) run();
  taken_ = index_of(id) + 1;
  return std::move(nodes_[taken_ - 1]);
}

void ReadAhead::add(LeafLoader& loader, Request request, WorkerPool* workers) {
  // Kept only once it has started: until it has run, its guard holds up checkpoints.
  auto batch = std::make_unique<Batch>(loader, std::move(request));
  batch->start(workers);
  batches_.push_back(std::move(batch));
}

bool ReadAhead::has(const NodeId& id) const {
  return std::ranges::any_of(batches_, [&](const auto& batch) { return batch->has(id); });
}

Shared<const Node> ReadAhead::take(const NodeId& id) {
  while (!batches_.front()->has(id)) batches_.erase(batches_.begin());
  Shared<const Node> leaf = batches_.front()->take(id);
  if (batches_.front()->leaves_left() == 0) batches_.erase(batches_.begin());
  return leaf;
}

std::size_t ReadAhead::leaves() const {
  std::size_t count = 0;
  for (const auto& batch : batches_) count += batch->leaves_left();
  return count;
}

}  // namespace deltaleaf::internal
