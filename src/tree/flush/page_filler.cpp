#include "tree/flush/page_filler.h"

#include "base/errors.h"
#include "tree/flush/packed_page_cutter.h"
#include "tree/flush/rebase_policy.h"

namespace deltaleaf::internal {

void PageFiller::begin_leaf(const LeafMerge& leaf, std::string_view separator, bool cache_it) {
  if (!draft_) {
    const std::size_t most = storage_.geometry.max_packed_weight();
    if (frame_.size() == 0) {
      storage_.cache.make_room(most + kMaxPieceSize);
      frame_ = Buffer(storage_.pool, std::min(most, kMaxPieceSize));
    }
    draft_ = builder_.start(most);
    separator_ = separator;
    old_weight_ = delta_weight_ = 0;
    caches_page_ = false;
  }
  if (!leaf.records.empty()) old_weight_ += leaf.records.weight(0, leaf.records.size());
  for (std::size_t i = 0; i < leaf.deltas.size(); ++i) {
    delta_weight_ += prefix_.size() + leaf.deltas[i].weight();
  }
  caches_page_ |= leaf_is_cached_ = cache_it;
}

Status PageFiller::make_room_for(const Record& record) {
  do {
    const Records records = draft_->finish();
    if (records.size() < 2) {
      return Error(ErrorCode::corruption,
                   "the record " + quoted(record.key) + " is too long for a page");
    }
    const Result<std::size_t> count = write_page(records, false);
    DELTALEAF_TRY(count);
    const std::string_view next = records.key(*count);
    separator_ = update_.separators.emplace_back(
        next.substr(0, common_prefix(records.key(*count - 1), next) + 1));
    draft_ = builder_.resume(records, *count, storage_.geometry.max_packed_weight());
    caches_page_ = leaf_is_cached_;
  } while (!draft_->add(prefix_, record));
  return {};
}

Result<bool> PageFiller::end_series() {
  if (!draft_) return false;
  const Records records = draft_->finish();
  draft_.reset();
  if (records.empty()) return false;
  DELTALEAF_TRY(write_page(records, true));
  return records.weight(0, records.size()) < storage_.geometry.page_size / 4;
}

Result<std::size_t> PageFiller::write_page(const Records& records, bool takes_all) {
  const Geometry& geometry = storage_.geometry;
  const Result<std::span<char>> memory = workspace_.take_page();
  DELTALEAF_TRY(memory);
  PackedPageWriter page(geometry.compression, *memory, frame_.span());
  PackedPageCutter cutter(page, records, geometry.page_size, prefix_.size());
  if (takes_all) {
    cutter.take(records.size());
  } else {
    cutter.take_whole_blocks();
  }
  LeafRef ref = page.finish(gives_log_room_ ? packed_log_room(blocks_for(page.bytes()), old_weight_,
                                                              delta_weight_, geometry)
                                            : 0);
  const Result<Address> extent = storage_.space.allocate(ref.run(geometry).blocks);
  DELTALEAF_TRY(extent);
  ref.extent = *extent;
  update_.added.push_back(ref.run(geometry));
  workspace_.queue_write(ref.extent, workspace_.shorten_page(*memory, ref.page_blocks),
                         Content::page);
  update_.entries.push_back({separator_, ref});
  update_.leaf_change += 1;
  update_.page_byte_change += ref.page_bytes;
  if (caches_page_) {
    storage_.cache.make_room(2 * std::size_t{ref.weight});
    storage_.cache.insert(
        Node::create(storage_.pool, NodeId::of(ref), records.slice(0, page.records()), false));
  }
  return page.records();
}

}  // namespace deltaleaf::internal
