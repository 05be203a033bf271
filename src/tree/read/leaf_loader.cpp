#include "tree/read/leaf_loader.h"

#include <algorithm>

#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kMaxBatch = 32;

std::size_t extent_size(const Storage& storage) {
  return storage.geometry.extent_blocks() * kBlockSize;
}

}  // namespace

LeafLoader::LeafLoader(const Storage& storage)
    : storage_(storage),
      buffer_limit_(storage.pool.plan().read_buffers),
      batch_limit_(std::clamp<std::size_t>(storage.pool.plan().read_batch / extent_size(storage), 1,
                                           kMaxBatch)) {}

std::size_t LeafLoader::scan_batch_limit() const {
  const std::size_t plain_leaf = 2 * std::size_t{storage_.geometry.page_size};
  return std::clamp<std::size_t>(storage_.pool.plan().read_batch / plain_leaf, 1, kMaxBatch);
}

bool LeafLoader::Quota::add(std::size_t bytes) {
  const std::size_t batch = loader_->storage_.pool.plan().read_batch;
  if (bytes_ + bytes > batch) return false;
  if (loader_->bytes_ahead_.fetch_add(bytes) + bytes > BudgetPlan::kBatchesAhead * batch) {
    loader_->bytes_ahead_ -= bytes;
    return false;
  }
  bytes_ += bytes;
  return true;
}

LeafLoader::Lease LeafLoader::lease() {
  std::unique_lock lock(mutex_);
  const lock_order::Holding rank(Rank::read_buffers);
  returned_.wait(lock, [&] { return leased_ < buffer_limit_; });
  if (idle_.empty()) {
    // So that giving a buffer back needs no memory.
    idle_.reserve(buffer_limit_);
    idle_.push_back(std::make_unique<ReadBuffer>(storage_));
  }
  ++leased_;
  used_lately_ = true;
  Lease lease(idle_.back().release(), {this});
  idle_.pop_back();
  return lease;
}

Result<Shared<const Node>> LeafLoader::read_leaf(const LeafRef& leaf, bool cache_it) {
  const Lease buffer = lease();
  DELTALEAF_TRY(buffer->read({&leaf, 1}));
  return buffer->node(0, cache_it);
}

void LeafLoader::GiveBack::operator()(ReadBuffer* buffer) const {
  std::unique_ptr<ReadBuffer> returned(buffer);
  returned->shrink();
  {
    const std::lock_guard lock(loader->mutex_);
    if (!loader->storage_.pool.plan().is_shared) loader->idle_.push_back(std::move(returned));
    --loader->leased_;
  }
  returned.reset();
  loader->returned_.notify_one();
}

void LeafLoader::drop_unused_buffers() {
  const std::lock_guard lock(mutex_);
  const lock_order::Holding rank(Rank::read_buffers);
  if (!std::exchange(used_lately_, false)) idle_.clear();
}

void LeafLoader::drop_idle_buffers() {
  const std::lock_guard lock(mutex_);
  idle_.clear();
}

}  // namespace deltaleaf::internal
