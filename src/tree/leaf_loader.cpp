#include "tree/leaf_loader.h"

#include <algorithm>

#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kBudgetPerDesk = 512 * kKiB;
constexpr std::size_t kMaxDesks = 64;
constexpr std::size_t kBatchShare = 16;
constexpr std::size_t kMaxBatch = 32;

std::size_t extent_size(const Storage& storage) {
  return storage.geometry.extent_blocks() * kBlockSize;
}

}  // namespace

LeafLoader::Desk::Desk(const Storage& storage) : storage_(storage), decoder_(storage.pool) {}

Status LeafLoader::Desk::read(std::span<const LeafRef> leaves) {
  parts_.clear();
  for (const LeafRef& leaf : leaves) parts_.push_back(ExtentPart::whole(leaf));
  return read_parts();
}

Status LeafLoader::Desk::read(std::span<const ExtentPart> parts) {
  parts_.assign(parts.begin(), parts.end());
  return read_parts();
}

Status LeafLoader::Desk::read_parts() {
  buffers_.resize(std::max<std::size_t>(parts_.size(), 1));
  requests_.clear();
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    const std::size_t size = parts_[i].bytes();
    if (size > buffers_[i].size()) {
      buffers_[i] = {};
      storage_.cache.make_room(size + kBlockSize);
      buffers_[i] = Buffer::of_blocks(storage_.pool, size / kBlockSize);
    }
    requests_.push_back(read_of(parts_[i].start(), buffers_[i].span().first(size)));
  }
  return storage_.disk.read(requests_);
}

Result<ExtentImage> LeafLoader::Desk::image(std::size_t index) const {
  const std::span<std::byte> bytes = requests_[index].buffer;
  return open_extent({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, parts_[index]);
}

Result<Shared<const Node>> LeafLoader::Desk::node(std::size_t index, bool cache_it) {
  const LeafRef& leaf = parts_[index].leaf;
  const Result<ExtentImage> checked = image(index);
  DELTALEAF_TRY(checked);
  const Result<Records> records = decoder_.decode(*checked, leaf);
  DELTALEAF_TRY(records);
  storage_.cache.make_room(records->data().size() + records->size() * kRecordOverhead);
  Shared<const Node> node = Node::create(storage_.pool, NodeId::of(leaf), *records, false);
  if (cache_it) storage_.cache.insert(node);
  return node;
}

void LeafLoader::Desk::cache_record(const NodeId& id, const Record& record) {
  storage_.cache.make_room(2 * record.weight());
  RecordsBuilder::Draft draft = decoder_.builder().start(record.weight());
  if (!draft.add({}, record)) return;
  storage_.cache.insert(Node::create(storage_.pool, id, draft.finish(), false));
}

LeafLoader::LeafLoader(const Storage& storage)
    : storage_(storage),
      desk_limit_(std::clamp<std::size_t>(storage.pool.capacity() / kBudgetPerDesk, 1, kMaxDesks)),
      batch_limit_(std::clamp<std::size_t>(
          storage.pool.capacity() / kBatchShare / extent_size(storage), 1, kMaxBatch)) {}

std::size_t LeafLoader::scan_batch_limit() const {
  const std::size_t plain_leaf = 2 * std::size_t{storage_.geometry.page_size};
  return std::clamp<std::size_t>(storage_.pool.capacity() / kBatchShare / plain_leaf, 1, kMaxBatch);
}

bool LeafLoader::Quota::add(const LeafRef& leaf) {
  const std::size_t bytes = leaf.blocks_in_use() * kBlockSize + leaf.weight;
  const std::size_t batch = loader_->storage_.pool.capacity() / kBatchShare;
  if (bytes_ + bytes > batch) return false;
  if (loader_->bytes_ahead_.fetch_add(bytes) + bytes > kBatchesAhead * batch) {
    loader_->bytes_ahead_ -= bytes;
    return false;
  }
  bytes_ += bytes;
  return true;
}

LeafLoader::Lease LeafLoader::lease() {
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [&] { return leased_ < desk_limit_; });
  ++leased_;
  used_lately_ = true;
  if (idle_.empty()) return {new Desk(storage_), {this}};
  Lease lease(idle_.back().release(), {this});
  idle_.pop_back();
  return lease;
}

void LeafLoader::ReturnDesk::operator()(Desk* desk) const {
  desk->buffers_.resize(1);
  {
    const std::lock_guard lock(loader->mutex_);

    loader->idle_.emplace_back(desk);
    --loader->leased_;
  }
  loader->returned_.notify_one();
}

void LeafLoader::drop_idle_desks() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(used_lately_, false)) idle_.clear();
}

}  // namespace deltaleaf::internal
