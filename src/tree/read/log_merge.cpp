#include "tree/read/log_merge.h"

#include <algorithm>

namespace deltaleaf::internal {

LogMerge::LogMerge(ReadPath& path, const Descent::Place& place, std::size_t skipped) : path_(path) {
  blocks_.reserve(place.twig_ref->log.delta_blocks);
  SummaryReader reader(summary_entries(*place.summary), *place.twig_ref);
  for (SummaryEntry entry; reader.next(entry);) {
    if (!entry.overlaps(place.fences.lower, place.fences.upper)) continue;
    if (skipped != 0) {
      --skipped;
      continue;
    }
    if (!blocks_.emplace_back(path.storage.cache.find(NodeId::of(entry.block)))) {
      unread_.push_back(entry.block);
      blocks_read_ += entry.block.run().blocks;
    }
  }
  if (!unread_.empty()) guard_ = path.storage.reclaimer.protect_blocks();
}

// The leaves around this one need the same blocks, so they are cached at the first miss.
Status LogMerge::start(std::string_view from, bool upward) {
  upward_ = upward;
  if (!unread_.empty()) {
    path_.count_miss(unread_.size());
    const LeafLoader::Lease one_of_few = path_.loader.lease();
    Result<std::vector<Shared<const Node>>> read = load_delta_blocks(path_.storage, unread_, false);
    DELTALEAF_TRY(read);
    auto next = read->begin();
    for (Shared<const Node>& block : blocks_) {
      if (block) continue;
      block = std::move(*next++);
      const bool is_small = Pool::footprint(block.get()) <= kBlockSize / 2;
      path_.storage.cache.insert(block, is_small ? Worth::high : Worth::usual);
    }
  }
  heap_.reserve(blocks_.size());
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    push(i, blocks_[i]->search(from).index - (upward ? 0 : 1));
  }
  return {};
}

bool LogMerge::is_later(const Position& a, const Position& b) const {
  const int order = compare(a.delta.key, b.delta.key);
  return order == 0 ? a.block < b.block : (order > 0) == upward_;
}

void LogMerge::push(std::size_t block, std::size_t index) {
  if (index >= blocks_[block]->size()) return;
  heap_.push_back({blocks_[block]->records()[index], block, index});
  std::ranges::push_heap(heap_, std::bind_front(&LogMerge::is_later, this));
}

void LogMerge::next() {
  const std::string_view key = delta().key;
  do {
    std::ranges::pop_heap(heap_, std::bind_front(&LogMerge::is_later, this));
    const Position passed = heap_.back();
    heap_.pop_back();
    push(passed.block, upward_ ? passed.index + 1 : passed.index - 1);
  } while (!at_end() && delta().key == key);
}

}  // namespace deltaleaf::internal
