#include "tree/flush/rebaser.h"

#include "base/errors.h"
#include "space/large_values.h"

namespace deltaleaf::internal {

// Deltas that all fall into one gap between the leaf's keys are likely to be followed by more on
// the same side, so the pages that they leave behind are filled.
Fill Rebaser::fill_for(const LeafMerge& merge, bool descending) const {
  if (merge.deltas.empty()) return Fill::even;
  const Records& records = merge.records;
  const auto key = [&](std::size_t i) { return after(records.key(i), prefix_.size()); };
  const std::string_view lowest = merge.deltas[0].key;
  std::size_t gap = 0;
  for (std::size_t end = records.size(); gap < end;) {
    const std::size_t middle = (gap + end) / 2;
    if (compare(key(middle), lowest) < 0) {
      gap = middle + 1;
    } else {
      end = middle;
    }
  }
  const bool at_end = gap == records.size();
  if (!at_end && compare(key(gap), merge.deltas[merge.deltas.size() - 1].key) <= 0) {
    return Fill::even;
  }
  if (merge.deltas.size() > 1) return descending ? Fill::descending : Fill::ascending;
  return at_end ? Fill::ascending : gap == 0 ? Fill::descending : Fill::even;
}

Status Rebaser::write_pages(std::span<const LeafMerge> sources, std::string_view separator,
                            Fill fill, std::span<char> spare, bool cache_them) {
  const auto for_each = [&](auto visit) {
    for (const LeafMerge& source : sources) {
      if (!source.for_each(visit, [](const Record&) {})) return;
    }
  };
  const std::size_t page_size = storage_.geometry.page_size;
  PageSizer sizer(page_size, prefix_);
  for_each([&](const Record& record) {
    sizer.add(record);
    // Ascending pages are simply filled, so only whether there are several matters.
    return fill != Fill::ascending || sizer.total() <= page_size;
  });
  if (sizer.total() < page_size / 4) made_a_small_leaf_ = true;

  Pages pages{PageCutter(page_size, sizer, fill), separator, spare, cache_them};
  Status status;
  for_each([&](Record record) {
    LargeValueRef moved;
    if (record.kind == Kind::put_large) [[unlikely]] {
      if (status = move_large_value(record, moved); !status) return false;
    }
    if (!pages.open || pages.open->share() >= pages.target || !pages.open->add(record))
        [[unlikely]] {
      if (status = start_page(pages, record); !status) return false;
    }
    return true;
  });
  DELTALEAF_TRY(status);
  return finish_page(pages);
}

Status Rebaser::start_page(Pages& pages, const Record& first) {
  if (pages.open) {
    DELTALEAF_TRY(finish_page(pages));
    // The shortest key that parts the two pages.
    pages.separator = update_.separators.emplace_back(prefix_).append(
        first.key.substr(0, common_prefix(pages.open->last_key(), first.key) + 1));
  }
  const Result<std::span<char>> memory =
      pages.spare.empty() ? workspace_.take_page() : std::exchange(pages.spare, {});
  DELTALEAF_TRY(memory);
  pages.target = pages.cutter.next_target();
  if (pages.open.emplace(*memory, prefix_).add(first)) return {};
  return Error(ErrorCode::corruption,
               "the record " + quoted(first.key) + " is too long for a page");
}

Result<bool> Rebaser::write_one_extent(const LeafMerge& source, std::string_view separator,
                                       std::span<char> page) {
  std::vector<Record> records;
  std::size_t weight = 0;
  const auto collect = [&](const Record& record) {
    records.push_back(record);
    return (weight += prefix_.size() + record.weight()) <= kMaxLeafWeight;
  };
  if (!source.for_each(collect, [](const Record&) {})) return false;
  const auto count_in_page = [&](PageWriter& writer) {
    std::size_t count = 0;
    while (count < records.size() && writer.add(records[count])) ++count;
    return count;
  };
  PageWriter trial(page, prefix_);
  const std::size_t in_page = count_in_page(trial);
  LogSizer log(prefix_);
  for (std::size_t i = in_page; i < records.size(); ++i) log.add(records[i]);
  const Geometry& geometry = storage_.geometry;
  // Records that need no log are for write_pages(), which notices small leaves.
  if (in_page == records.size() || in_page == 0 ||
      log.blocks() > std::min<std::size_t>(geometry.log_blocks, geometry.page_blocks())) {
    return false;
  }

  std::deque<LargeValueRef> moved;
  for (Record& record : records) {
    if (record.kind != Kind::put_large) continue;
    DELTALEAF_TRY(move_large_value(record, moved.emplace_back()));
  }
  PageWriter writer(page, prefix_);
  count_in_page(writer);
  const Result<LeafRef> paged = place_page(writer, separator);
  DELTALEAF_TRY(paged);
  const Result<std::span<char>> blocks = workspace_.take_page();
  DELTALEAF_TRY(blocks);
  LogAppender appender(*paged, *blocks, false, prefix_);
  for (std::size_t i = in_page; i < records.size(); ++i) appender.add(records[i]);
  const LeafRef& ref = update_.entries.back().ref = appender.finish();
  workspace_.queue_write(ref.log_block(0), blocks->first(ref.log_blocks * kBlockSize),
                         Content::log);
  return true;
}

Result<LeafRef> Rebaser::place_page(PageWriter& page, std::string_view separator) {
  const Result<Address> extent = storage_.space.allocate_extent();
  DELTALEAF_TRY(extent);
  const LeafRef ref = page.finish(*extent);
  update_.added.push_back(ref.run(storage_.geometry));
  workspace_.queue_write(ref.extent, page.blocks(), Content::page);
  update_.entries.push_back({separator, ref});
  update_.leaf_change += 1;
  update_.page_byte_change += ref.page_bytes;
  return ref;
}

Status Rebaser::finish_page(Pages& pages) {
  if (!pages.open) return {};
  const Result<LeafRef> placed = place_page(*pages.open, pages.separator);
  DELTALEAF_TRY(placed);
  const LeafRef& ref = *placed;
  pages.cutter.page_done(pages.open->share());

  // The records come from the cache then, so the decoder is free.
  if (pages.cache_them) {
    storage_.cache.make_room(2 * std::size_t{ref.weight});
    const Result<Records> records = decoder_.decode(view_of(pages.open->blocks()), ref);
    DELTALEAF_TRY(records);
    storage_.cache.insert(Node::create(storage_.pool, NodeId::of(ref), *records, false));
  }
  return {};
}

bool Rebaser::should_move(const LargeValueRef& value) const {
  return rewrite_.move_below && value.run().end() > *rewrite_.move_below &&
         storage_.space.fits_below(value.run().blocks, value.address);
}

Status Rebaser::move_large_value(Record& record, LargeValueRef& moved) {
  const LargeValueRef old = LargeValueRef::decode(record.value);
  if (!should_move(old)) return {};
  const Result<LargeValueRef> copy =
      copy_large_value(storage_.disk, old, storage_.disk, storage_.space, storage_.pool);
  DELTALEAF_TRY(copy);
  moved = *copy;
  record.value = moved.encoded();
  update_.added.push_back(moved.run());
  update_.released.push_back(old.run());
  return {};
}

}  // namespace deltaleaf::internal
