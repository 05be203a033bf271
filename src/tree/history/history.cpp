#include "tree/history/history.h"

#include <bit>

#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

// An entry's nodes in the maps, without its keys.
constexpr std::size_t kEntryBytes = 336;

}  // namespace

History::History(const Storage& storage, Timeline& timeline)
    : storage_(storage),
      timeline_(timeline),
      directory_(storage.pool),
      by_snapshot_(storage.pool),
      in_memory_(storage.pool),
      stored_(storage.pool) {}

std::optional<History::Passing> History::prepare(const Segment& segment, Sequence through) {
  if (through <= segment.flushed()) return std::nullopt;
  timeline_.pass_snapshots(through);
  storage_.space.pin_for_snapshots(
      [&](Sequence from) { return timeline_.passed_within({from, Sequence::newest}); });
  const std::optional<SequenceRange> snapshots =
      timeline_.passed_within({segment.flushed(), through - 1});
  if (!snapshots) return std::nullopt;
  return Passing{&segment, *snapshots,
                 directory_key(bucket_level(*snapshots), snapshots->first, segment.fences().lower)};
}

void History::keep(const Passing& passing) {
  const Segment& segment = *passing.segment;
  Pool& pool = storage_.pool;
  Past past{.record = {passing.snapshots, segment.ref},
            .upper = Text(segment.fences().upper, pool),
            .needed_by = passing.snapshots.last};
  const Node* twig = segment.unwritten_twig();
  if (twig != nullptr ||
      (!segment.deltas.empty() && segment.deltas.oldest() <= passing.snapshots.last)) {
    past.segment = Shared<const Segment>(&segment);
    past.segment_bytes = Pool::footprint(&segment) + segment.deltas.bytes() + segment.held_bytes +
                         (twig == nullptr ? 0 : Pool::footprint(twig));
  }
  const std::lock_guard lock(latch_);
  past.serial = kept_ + 1;
  const auto [entry, is_new] = directory_.emplace(Text(passing.key, pool), std::move(past));
  if (!storage_.state.require(is_new, "two past segments cover the same keys")) return;
  const Past& added = entry->second;
  kept_ += 1;
  levels_ |= std::uint64_t{1} << bucket_level(passing.snapshots);
  directory_bytes_ += kEntryBytes + entry->first.size() + added.upper.size();
  segment_bytes_ += added.segment_bytes;
  by_snapshot_.emplace(std::pair(added.needed_by, added.serial), entry);
  if (added.segment) in_memory_.emplace(added.serial, entry);
  // The snapshots may have ended, and been swept, since they were looked up.
  sweep_due_ = true;
}

std::optional<PastSegment> History::find_in_memory(const PastQuery& query) const {
  for (std::uint64_t left = levels_; left != 0; left &= left - 1) {
    const std::string bound = query.bound(static_cast<unsigned>(std::countr_zero(left)));
    const auto next = directory_.lower_bound(std::string_view(bound));
    if (next == directory_.begin()) continue;
    const auto& [key, past] = *std::prev(next);
    const std::optional<std::string_view> lower = fence_in_bucket(key, bound);
    if (!lower || !query.is_answered_by(past.record.snapshots, past.upper)) continue;
    if (past.segment) return PastSegment{past.segment};
    return PastSegment{
        {}, std::string(*lower), std::string(past.upper), past.record.twig, past.record.deltas};
  }
  return std::nullopt;
}

Result<std::optional<PastSegment>> History::find(const PastQuery& query) {
  std::vector<StoredDirectory> stored;
  {
    const std::lock_guard lock(latch_);
    if (std::optional<PastSegment> past = find_in_memory(query)) return past;
    std::copy_if(
        stored_.rbegin(), stored_.rend(), std::back_inserter(stored),
        [&](const StoredDirectory& part) { return part.snapshots.contains(query.sequence); });
  }
  for (const StoredDirectory& part : stored) {
    Result<std::optional<PastSegment>> past = part.find(storage_, query);
    if (!past || *past) return past;
  }
  return std::nullopt;
}

void History::sweep() {
  if (swept_at_ == timeline_.passed_ended() && !sweep_due_) return;
  const std::lock_guard upkeep(upkeep_);
  const std::uint64_t ended = timeline_.passed_ended();
  sweep_due_ = false;
  sweep_directory();
  const auto is_open = [this](SequenceRange snapshots) {
    return timeline_.passed_within(snapshots).has_value();
  };
  {
    const std::lock_guard lock(latch_);
    std::erase_if(stored_, [&](const StoredDirectory& part) { return !is_open(part.snapshots); });
  }
  storage_.space.unpin_snapshots(is_open);
  swept_at_ = ended;
}

// It takes one step for each snapshot that is still needed, and each entry whose snapshot has
// ended.
void History::sweep_directory() {
  for (Sequence from = Sequence::none;;) {
    const std::lock_guard lock(latch_);
    const auto next = by_snapshot_.lower_bound(std::pair(from, std::uint64_t{0}));
    if (next == by_snapshot_.end()) return;
    Past& past = next->second->second;
    const std::optional<SequenceRange> open = timeline_.passed_within(past.record.snapshots);
    if (!open) {
      erase(next->second);
    } else if (open->last == past.needed_by) {
      from = past.needed_by + 1;
    } else {
      auto moved = by_snapshot_.extract(next);
      moved.key().first = past.needed_by = open->last;
      by_snapshot_.insert(std::move(moved));
    }
  }
}

void History::let_segment_go(Past& past) {
  in_memory_.erase(past.serial);
  segment_bytes_ -= std::exchange(past.segment_bytes, 0);
  past.segment = {};
}

void History::erase(Entry entry) {
  Past& past = entry->second;
  let_segment_go(past);
  by_snapshot_.erase(std::pair(past.needed_by, past.serial));
  directory_bytes_ -= kEntryBytes + entry->first.size() + past.upper.size();
  directory_.erase(entry);
  if (directory_.empty()) levels_ = 0;
}

Status History::page_out() {
  const BudgetPlan& plan = storage_.pool.plan();
  // An overhaul keeps the segments that it began with anyway, so writing them would free nothing.
  const auto too_many_deltas = [&] {
    return segment_bytes_ > plan.past_deltas() && !storage_.state.in_overhaul();
  };
  if (!too_many_deltas() && directory_bytes_ <= plan.past_directory()) return {};
  const std::lock_guard upkeep(upkeep_);
  while (too_many_deltas()) {
    DELTALEAF_TRY(page_out_oldest());
  }
  return directory_bytes_ > plan.past_directory() ? page_out_directory() : Status{};
}

Status History::page_out_oldest() {
  std::unique_lock lock(latch_);
  Past& past = in_memory_.begin()->second->second;
  lock.unlock();
  const Segment& segment = *past.segment;
  PastRecord record = past.record;
  const Result<ScratchRef> deltas = write_deltas(segment, record.snapshots);
  DELTALEAF_TRY(deltas);
  record.deltas = *deltas;
  if (const Node* twig = segment.unwritten_twig()) {
    const Result<NodeRef> ref =
        write_inner_node<LeafRef>(storage_, 0, entries_of<LeafRef>(*twig, {}));
    DELTALEAF_TRY(ref);
    const Run block{ref->address, 1};
    storage_.space.keep_for_snapshots({&block, 1}, record.snapshots);
    record.twig = *ref;
  }
  lock.lock();
  past.record = record;
  let_segment_go(past);
  return {};
}

Result<ScratchRef> History::write_deltas(const Segment& segment, SequenceRange snapshots) {
  ScratchWriter writer(storage_);
  DeltaIndex& index = segment.index(storage_.pool);
  std::vector<PendingRange> ranges;
  index.for_each_range(snapshots.last, [&](const PendingRange& range) { ranges.push_back(range); });
  for (; !ranges.empty(); ranges.pop_back()) {
    const PendingRange& range = ranges.back();
    const auto [begin, end] = segment.whole_range(range.begin, range.end);
    DELTALEAF_TRY(writer.add(PendingRange{begin, end, range.sequence, range.turn}));
  }
  Status status;
  std::string key;
  std::optional<DeltaBuffer::Delta> replacer;
  index.for_each_version([&](DeltaBuffer::Delta delta, Turn turn) {
    // A snapshot sees it from its own commit until a delta that is not open replaces it.
    SequenceRange seen{std::max(delta.sequence, snapshots.first), snapshots.last};
    if (replacer && replacer->record.key == delta.record.key)
      seen.last = std::min(seen.last, replacer->sequence - 1);
    if (!is_open(delta.record)) replacer = delta;
    if (seen.first > seen.last || !timeline_.passed_within(seen)) return true;
    delta.record.key = key.assign(segment.prefix()).append(delta.record.key);
    status = writer.add(ScratchRow{delta, turn});
    return status.ok();
  });
  DELTALEAF_TRY(status);
  return writer.finish(snapshots);
}

Status History::page_out_directory() {
  ScratchWriter writer(storage_);
  StoredDirectory part;
  std::vector<Entry> written;
  // Flushes may add entries meanwhile, so the latch is needed to step from one to the next.
  std::unique_lock lock(latch_);
  for (auto entry = directory_.begin(); entry != directory_.end(); ++entry) {
    if (entry->second.segment) continue;
    lock.unlock();
    DELTALEAF_TRY(part.add(writer, entry->first, entry->second.record, entry->second.upper));
    written.push_back(entry);
    lock.lock();
  }
  lock.unlock();
  const Result<ScratchRef> table = writer.finish(part.snapshots);
  if (!table || !table->exists()) return table.status();
  part.table = *table;
  lock.lock();
  stored_.push_back(part);
  for (const Entry entry : written) {
    erase(entry);
    lock.unlock();
    lock.lock();
  }
  return {};
}

void History::forget_after(std::uint64_t count) {
  const std::lock_guard upkeep(upkeep_);
  const std::lock_guard lock(latch_);
  for (auto next = directory_.begin(); next != directory_.end();) {
    if (const auto entry = next++; entry->second.serial > count) erase(entry);
  }
}

void History::close() {
  forget_after(0);
  release(stored_);
}

}  // namespace deltaleaf::internal
