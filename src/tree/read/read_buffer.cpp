#include "tree/read/read_buffer.h"

#include <algorithm>

#include "base/errors.h"

namespace deltaleaf::internal {

ReadBuffer::ReadBuffer(const Storage& storage) : storage_(storage), decoder_(storage.pool) {}

Status ReadBuffer::read(std::span<const LeafRef> leaves) {
  parts_.clear();
  for (const LeafRef& leaf : leaves) parts_.push_back(ExtentPart::whole(leaf));
  return read_parts();
}

Status ReadBuffer::read(std::span<const ExtentPart> parts) {
  parts_.assign(parts.begin(), parts.end());
  return read_parts();
}

Status ReadBuffer::read_parts() {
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

Result<ExtentImage> ReadBuffer::image(std::size_t index) {
  const std::span<std::byte> bytes = requests_[index].buffer;
  return decoder_.open({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, parts_[index]);
}

Result<std::optional<Record>> ReadBuffer::find(std::size_t index, std::string_view key) {
  const Result<ExtentImage> checked = image(index);
  DELTALEAF_TRY(checked);
  return find(*checked, key);
}

Result<Shared<const Node>> ReadBuffer::node(std::size_t index, const NodeId& id, bool cache_it) {
  const LeafRef& leaf = parts_[index].leaf;
  const Result<ExtentImage> checked = image(index);
  DELTALEAF_TRY(checked);
  const Result<Records> records = decoder_.decode(*checked, leaf);
  DELTALEAF_TRY(records);
  storage_.cache.make_room(records->data().size() + records->size() * kRecordOverhead);
  Shared<const Node> node =
      Node::create(storage_.pool, id, *records, false, cache_it ? Stay::lasting : Stay::brief);
  if (cache_it) storage_.cache.insert(node);
  return node;
}

void ReadBuffer::cache_record(const NodeId& id, const Record& record, Worth worth) {
  storage_.cache.make_room(2 * record.weight());
  RecordsBuilder::Draft draft = decoder_.builder().start(record.weight());
  if (record.weight() > kMaxLeafWeight || !draft.add({}, record)) return;
  storage_.cache.insert(Node::create(storage_.pool, id, draft.finish(), false), worth);
}

}  // namespace deltaleaf::internal
