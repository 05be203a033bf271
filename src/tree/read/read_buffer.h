#pragma once

#include <span>
#include <vector>

#include "tree/node/leaf_decoder.h"
#include "tree/node/nodes.h"

namespace deltaleaf::internal {

/// The memory for one batch of leaves on their way from the device to a reader.
class ReadBuffer {
 public:
  explicit ReadBuffer(const Storage& storage);

  /// Reads the leaves in one batch.
  Status read(std::span<const LeafRef> leaves);
  Status read(std::span<const ExtentPart> parts);
  /// The checked bytes of the leaf with this index. They last until the next call.
  Result<ExtentImage> image(std::size_t index);
  /// The record for `key` in that leaf, as find_in_extent() gives it. It lasts until the next call.
  Result<std::optional<Record>> find(std::size_t index, std::string_view key);
  Result<std::optional<Record>> find(const ExtentImage& image, std::string_view key) {
    return find_in_extent(image, key, stack_);
  }

  /// Decodes that leaf, which was read whole.
  Result<Shared<const Node>> node(std::size_t index, bool cache_it) {
    return node(index, NodeId::of(parts_[index].leaf), cache_it);
  }
  /// The same for some frames of a leaf that has no log.
  Result<Shared<const Node>> node(std::size_t index, const NodeId& id, bool cache_it);
  /// Puts one record in the cache.
  void cache_record(const NodeId& id, const Record& record, Worth worth = Worth::usual);
  /// Gives back all but the memory for one leaf.
  void shrink() { buffers_.resize(std::min<std::size_t>(buffers_.size(), 1)); }

 private:
  Status read_parts();

  const Storage& storage_;
  // The first stays from one use to the next. One for each leaf fits the pool's holes where one for
  // all would not.
  std::vector<Buffer> buffers_;
  LeafDecoder decoder_;
  StepStack stack_;
  std::vector<ExtentPart> parts_;
  std::vector<ReadRequest> requests_;
};

}  // namespace deltaleaf::internal
