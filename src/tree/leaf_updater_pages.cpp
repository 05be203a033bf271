// Rebases: records go to fresh pages, and leaves split and merge.

#include "base/errors.h"
#include "store/large_values.h"
#include "tree/leaf_updater.h"

namespace deltaleaf::internal {
namespace {

// About the most that the leaf's records can take of a page.
std::size_t share_of(const LeafRef& leaf, std::size_t page_size) {
  const std::size_t skipped = (leaf.page_blocks - 1U) * kBlockSize;
  const std::size_t bytes = std::max<std::size_t>(leaf.page_bytes, skipped);
  return leaf.log_blocks == 0 ? PageShare(page_size)(bytes, leaf.weight)
                              : std::max<std::size_t>(bytes, leaf.weight);
}

}  // namespace

// Deltas that all fall into one gap between the leaf's keys are likely to be followed by more on
// the same side, so the pages that they leave behind are filled.
Fill LeafUpdater::fill_for(const LeafMerge& merge) const {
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
  if (merge.deltas.size() > 1) return descending_ ? Fill::descending : Fill::ascending;
  return at_end ? Fill::ascending : gap == 0 ? Fill::descending : Fill::even;
}

Status LeafUpdater::write_pages(std::span<const LeafMerge> sources, std::string_view separator,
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
  if (sizer.total() < page_size / 4) shrank_a_leaf_ = true;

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

Status LeafUpdater::start_page(Pages& pages, const Record& first) {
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

Status LeafUpdater::finish_page(Pages& pages) {
  if (!pages.open) return {};
  const Result<Address> extent = storage_.space.allocate_extent();
  DELTALEAF_TRY(extent);
  const LeafRef ref = pages.open->finish(*extent);
  const std::span<char> page = pages.open->blocks();
  pages.cutter.page_done(pages.open->share());
  workspace_.queue_write(ref.extent, page, Content::page);
  update_.added.push_back(ref.run(storage_.geometry));
  update_.entries.push_back({pages.separator, ref});
  update_.leaf_change += 1;
  update_.page_byte_change += ref.page_bytes;

  // The records come from the cache then, so the decoder is free.
  if (pages.cache_them) {
    storage_.cache.make_room(2 * std::size_t{ref.weight});
    const Result<Records> records = decoder_.decode(view_of(page), ref);
    DELTALEAF_TRY(records);
    storage_.cache.insert(Node::create(storage_.pool, NodeId::of(ref), *records, false));
  }
  return {};
}

Status LeafUpdater::move_large_value(Record& record, LargeValueRef& moved) {
  const LargeValueRef old = LargeValueRef::decode(record.value);
  if (!must_move(old.run())) return {};
  const Result<LargeValueRef> copy =
      copy_large_value(storage_.disk, old, storage_.disk, storage_.space, storage_.pool);
  DELTALEAF_TRY(copy);
  moved = *copy;
  // With no gap below for it, the copy would only make the file longer.
  if (moved.address > old.address) {
    storage_.space.discard(moved.run());
    return {};
  }
  record.value = moved.encoded();
  update_.added.push_back(moved.run());
  update_.released.push_back(old.run());
  return {};
}

// Joins neighbours, if one is nearly empty and together they still leave their page room to grow.
Status LeafUpdater::merge_small_leaves() {
  const std::size_t page_size = storage_.geometry.page_size;
  const std::vector<Entry<LeafRef>> all = std::exchange(update_.entries, {});
  for (std::span<const Entry<LeafRef>> rest = all; !rest.empty();) {
    std::size_t count = 1;
    std::size_t total = share_of(rest[0].ref, page_size);
    for (; count < rest.size(); ++count) {
      const std::size_t next = share_of(rest[count].ref, page_size);
      if (std::min(total, next) >= page_size / 4 || total + next > page_size * 3 / 4) break;
      total += next;
    }
    if (count == 1) {
      update_.entries.push_back(rest[0]);
    } else {
      DELTALEAF_TRY(merge_leaves(rest.first(count)));
    }
    rest = rest.subspan(count);
  }
  return {};
}

Status LeafUpdater::merge_leaves(std::span<const Entry<LeafRef>> leaves) {
  std::vector<Shared<const Node>> nodes;
  std::vector<LeafMerge> sources;
  bool any_cached = false;
  for (const Entry<LeafRef>& leaf : leaves) {
    Task task{.leaf = leaf,
              .work = Work::rebase,
              .needs_records = true,
              .cached = storage_.cache.hold(NodeId::of(leaf.ref))};
    workspace_.start_wave();
    reserve(task);
    DELTALEAF_TRY(workspace_.read_queued());
    const Result<Records> records = records_of(task);
    DELTALEAF_TRY(records);
    nodes.push_back(Node::create(storage_.pool, {}, *records, false));
    sources.push_back({nodes.back()->records(), prefix_.size()});
    if (task.cached) update_.outdated.push_back(task.cached->id());
    any_cached = any_cached || task.cached;
    drop_leaf(leaf.ref);
  }
  ++update_.rebases;
  workspace_.start_wave();
  DELTALEAF_TRY(write_pages(sources, leaves[0].separator, Fill::even, {}, any_cached));
  return workspace_.write_queued();
}

}  // namespace deltaleaf::internal
