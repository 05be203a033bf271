#include "tree/read/log_search.h"

namespace deltaleaf::internal {

std::optional<Record> LogSearch::in_cache(const Descent::Place& place) {
  const std::uint64_t hash = checksum64(key_);
  std::optional<Record> newest;
  SummaryReader reader(summary_entries(*place.summary), *place.twig_ref);
  for (SummaryEntry entry; reader.next(entry);) {
    if (!entry.may_hold(key_, hash)) continue;
    const Node* block = path_.storage.cache.find(NodeId::of(entry.block));
    if (block == nullptr) {
      unread_.push_back(entry.block);
    } else if (const Node::Position position = block->search(key_); position.exact) {
      newest = block->records()[position.index];
      unread_.clear();
    }
  }
  if (!unread_.empty()) blocks_ = path_.storage.reclaimer.protect_blocks();
  return newest;
}

// The newest block nearly always has the key, or is the only one. Taking all the others at once
// bounds the reads.
Result<std::optional<Record>> LogSearch::on_device() {
  path_.count_miss();
  const std::span<const DeltaBlockRef> blocks = unread_;
  Result<std::optional<Record>> delta = search(blocks.last(1));
  return !delta || *delta || blocks.size() == 1 ? delta : search(blocks.first(blocks.size() - 1));
}

Result<std::optional<Record>> LogSearch::search(std::span<const DeltaBlockRef> blocks) {
  const Storage& storage = path_.storage;
  const Result<std::vector<Shared<const Node>>> nodes = load_delta_blocks(storage, blocks, true);
  DELTALEAF_TRY(nodes);
  for (std::size_t i = blocks.size(); i-- > 0;) {
    const Shared<const Node>& block = (*nodes)[i];
    if (storage.cache.admits(blocks[i])) storage.cache.insert(block);
    if (const Node::Position position = block->search(key_); position.exact) {
      found_in_ = block;
      return std::optional(block->records()[position.index]);
    }
  }
  return std::optional<Record>();
}

}  // namespace deltaleaf::internal
