#include "tree/flush/rebaser.h"

#include "base/errors.h"
#include "space/large_values.h"
#include "tree/flush/cut_finder.h"
#include "tree/node/folding.h"

namespace deltaleaf::internal {

std::optional<std::size_t> Rebaser::gap_of(const LeafMerge& merge) const {
  if (merge.deltas.empty()) return std::nullopt;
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
  const std::string_view highest = merge.deltas[merge.deltas.size() - 1].key;
  return gap == records.size() || compare(key(gap), highest) > 0 ? std::optional(gap)
                                                                 : std::nullopt;
}

bool Rebaser::fits_one_page(const LeafMerge& merge) const {
  const std::size_t page_size = storage_.geometry.page_size;
  PageSizer sizer(page_size, prefix_);
  return merge.for_each(
      [&](const Record& record) { return sizer.add(record), sizer.total() <= page_size; },
      [](const Record&) {});
}

// The shortest key that parts the two.
std::string_view Rebaser::separator_between(std::string_view lower, std::string_view upper) {
  return update_.separators.emplace_back(prefix_).append(
      upper.substr(0, common_prefix(lower, upper) + 1));
}

// Deltas that all fall into one gap between the leaf's keys are likely to be followed by more on
// the same side, so the pages that they leave behind are filled. The keys on the other side get
// pages of their own, or each later split would push a few more of them out.
Status Rebaser::write_leaf(const LeafMerge& merge, std::string_view separator, bool descending,
                           std::span<char> spare, bool cache_them) {
  if (storage_.geometry.is_packed()) return fill_pages({&merge, 1}, separator, cache_them);
  const std::optional<std::size_t> gap = gap_of(merge);
  const Records& records = merge.records;
  const DeltaSpan& deltas = merge.deltas;
  if (gap && deltas.size() == 1) descending = gap == 0 && !records.empty();
  const bool is_at_edge = gap == (descending ? 0 : records.size());
  if (!gap || (!is_at_edge && deltas.size() == 1)) {
    return write_pages({&merge, 1}, separator, Fill::even, spare, cache_them);
  }
  const Fill fill = descending ? Fill::descending : Fill::ascending;
  if (is_at_edge || fits_one_page(merge)) {
    return write_pages({&merge, 1}, separator, fill, spare, cache_them);
  }
  const LeafMerge lower{records.slice(0, *gap), merge.prefix_size,
                        descending ? DeltaSpan{} : deltas, merge.erased};
  const LeafMerge upper{records.slice(*gap, records.size()), merge.prefix_size,
                        descending ? deltas : DeltaSpan{}, merge.erased};
  const std::string_view between =
      descending ? separator_between(after(records.key(*gap - 1), prefix_.size()), deltas[0].key)
                 : separator_between(deltas[deltas.size() - 1].key,
                                     after(records.key(*gap), prefix_.size()));
  DELTALEAF_TRY(write_pages({&lower, 1}, separator, Fill::ascending, spare, cache_them));
  return write_pages({&upper, 1}, between, descending ? fill : Fill::ascending, {}, cache_them);
}

Status Rebaser::fill_pages(std::span<const LeafMerge> sources, std::string_view separator,
                           bool cache_them) {
  Status status;
  std::string moved;
  const auto add = [&](Record record) {
    if (rewrite_.move_below) [[unlikely]] {
      if (status = move_large_values_of(record, moved); !status) return false;
    }
    Status added = filler_.add(record);
    if (added) return true;
    status = std::move(added);
    return false;
  };
  for (const LeafMerge& source : sources) {
    filler_.begin_leaf(source, separator, cache_them);
    if (!source.for_each(add, [](const Record&) {})) break;
  }
  return status;
}

Status Rebaser::end_series() {
  const Result<bool> is_small = filler_.end_series();
  if (is_small && *is_small) made_a_small_leaf_ = true;
  return is_small.status();
}

Status Rebaser::write_pages(std::span<const LeafMerge> sources, std::string_view separator,
                            Fill fill, std::span<char> spare, bool cache_them) {
  if (storage_.geometry.is_packed()) return fill_pages(sources, separator, cache_them);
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
  if (sizer.total() > page_size && sizer.longest_key() > CutFinder::kLongSeparator &&
      fill == Fill::even) {
    CutFinder finder(page_size, prefix_);
    for_each([&](const Record& record) { return finder.add(record), true; });
    pages.cuts = finder.finish();
  }
  const bool has_cuts = !pages.cuts.empty();
  std::size_t index = 0;
  const auto ends_page = [&] {
    if (!has_cuts) return pages.open && pages.open->share() >= pages.target;
    if (pages.cuts.empty() || pages.cuts.back() != index++) return false;
    pages.cuts.pop_back();
    return true;
  };
  Status status;
  std::string moved;
  for_each([&](Record record) {
    if (rewrite_.move_below) [[unlikely]] {
      if (status = move_large_values_of(record, moved); !status) return false;
    }
    if (ends_page() || !pages.open || !pages.open->add(record)) [[unlikely]] {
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
    pages.separator = separator_between(pages.open->last_key(), first.key);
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
                                       std::span<char> page, std::size_t most_weight) {
  std::vector<Record> records;
  std::size_t weight = 0;
  const auto collect = [&](const Record& record) {
    records.push_back(record);
    return (weight += prefix_.size() + record.weight()) <= most_weight;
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

  std::deque<std::string> moved;
  for (Record& record : records) {
    if (!should_move(record)) continue;
    DELTALEAF_TRY(move_large_values_of(record, moved.emplace_back()));
  }
  PageWriter writer(page, prefix_);
  count_in_page(writer);
  const Result<LeafRef> paged = place_page(writer, separator, log.blocks());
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

// The caller will write `log_blocks` after the page.
Result<LeafRef> Rebaser::place_page(PageWriter& page, std::string_view separator,
                                    std::size_t log_blocks) {
  const Result<Space::Extent> extent = storage_.space.allocate_extents();
  DELTALEAF_TRY(extent);
  const LeafRef ref = page.finish(extent->start);
  update_.added.push_back(ref.run(storage_.geometry));
  workspace_.queue_write(ref.extent, page.blocks(), Content::page);
  if (extent->is_stale)
    workspace_.queue_zeros(ref.run(storage_.geometry), ref.page_blocks + log_blocks);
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
         storage_.space.fits_below(value.run().blocks, value.address());
}

bool Rebaser::should_move(const Record& record) const {
  bool any = false;
  for_each_large_value(record,
                       [&](const LargeValueRef& value) { any = any || should_move(value); });
  return any;
}

Status Rebaser::move_large_values_of(Record& record, std::string& moved) {
  if (!has_large_value(record)) return {};
  const auto move = [&](const LargeValueRef& old) -> Result<LargeValueRef> {
    if (!should_move(old)) return old;
    Result<LargeValueRef> copy = copy_large_value(storage_.disk, old, storage_.for_large_values());
    DELTALEAF_TRY(copy);
    update_.added.push_back(copy->run());
    update_.released.push_back(old.run());
    return copy;
  };
  Result<std::string> value = move_large_values(record, move);
  DELTALEAF_TRY(value);
  record.value = moved = std::move(*value);
  return {};
}

}  // namespace deltaleaf::internal
