#include "tree/live/live_nodes.h"

#include <memory>

namespace deltaleaf::internal {

Shared<Segment> Segment::create(Pool& pool, Fences fences, const NodeRef& ref,
                                Shared<const Node> twig) {
  return Shared<Segment>(new (pool, fences.lower.size() + fences.upper.size())
                             Segment(fences, ref, std::move(twig)));
}

Segment::Segment(Fences fences, const NodeRef& stored, Shared<const Node> twig)
    : LiveNode{{}, {}, stored},
      flushed_(stored.flushed),
      unwritten_twig_(twig.leak()),
      lower_size_(static_cast<std::uint16_t>(fences.lower.size())),
      upper_size_(static_cast<std::uint16_t>(fences.upper.size())),
      prefix_size_(static_cast<std::uint16_t>(common_prefix(fences.lower, fences.upper))) {
  copy_bytes(copy_bytes(reinterpret_cast<char*>(this + 1), fences.lower), fences.upper);
}

Segment::~Segment() {
  Shared<const Node>::drop(unwritten_twig_.load());
  delete index_.load();
}

std::size_t Segment::append_range(Pool& pool, Sequence sequence, Fences range) {
  // Each read of its keys looks at all of them.
  constexpr std::uint32_t kMostRanges = 64;
  const Fences own = fences();
  const bool ends_inside = !range.upper.empty() && own.below_upper(range.upper);
  std::array<char, kMaxStepOverhead + kMaxStoredKeySize + 1> bytes;
  const Step step{Step::Type::remove_range, ends_inside ? after(range.upper, prefix_size_) : ""};
  const std::string_view steps(bytes.data(), store_step(bytes.data(), step));
  const std::string_view begin = after(std::max(range.lower, own.lower), prefix_size_);
  const std::size_t taken = deltas.append(pool, sequence, {begin, steps, Kind::steps});
  ranges += 1;
  if (ranges >= kMostRanges || !ends_inside) is_cut_off = true;
  return taken;
}

std::pair<std::string, std::string> Segment::whole_range(std::string_view begin,
                                                         std::string_view end) const {
  return {std::string(prefix()).append(begin),
          end.empty() ? std::string(fences().upper) : std::string(prefix()).append(end)};
}

// A large value holds blocks of its own. Small ones are worth a flush once all have expired.
void Segment::note_steps(const Record& delta) {
  const Time until = expiry_of(delta);
  if (until == kNever) return;
  const SweepTime time = sweep_time_of(until);
  if (has_large_value(delta)) {
    sweep_at =
        std::exchange(large_value_expires_, true) ? std::min<SweepTime>(sweep_at, time) : time;
  } else if (!large_value_expires_ && deltas.bytes() >= kBlockSize) {
    sweep_at = sweep_at == kNoSweep ? time : std::max<SweepTime>(sweep_at, time);
  }
}

const Node* Segment::twig_written(const NodeRef& stored) {
  ref = stored;
  return unwritten_twig_.exchange(nullptr);
}

// Where twigs have logs, there are many segments with few deltas each. An index would take as much
// memory as they do, to save a sliver of the reads that follow.
std::optional<Record> Segment::find(Pool& pool, std::string_view key, Sequence sequence) const {
  constexpr std::size_t kMostUnindexed = 256;
  if (index_.load(std::memory_order_relaxed) != nullptr || unwritten_twig() != nullptr ||
      ref.log.room == 0 || ranges != 0) {
    return index(pool).find(key, sequence);
  }
  std::optional<Record> newest;
  std::size_t count = 0;
  DeltaBuffer::Reader reader(deltas);
  for (DeltaBuffer::Delta delta; reader.peek(delta) && delta.sequence <= sequence;
       reader.advance(delta)) {
    if (++count > kMostUnindexed) return index(pool).find(key, sequence);
    if (delta.record.key == key) newest = delta.record;
  }
  return newest;
}

DeltaIndex& Segment::index(Pool& pool) const {
  DeltaIndex* index = index_.load(std::memory_order_acquire);
  if (index != nullptr) return *index;
  std::unique_ptr<DeltaIndex> fresh(new (pool) DeltaIndex(pool, deltas));
  return index_.compare_exchange_strong(index, fresh.get()) ? *fresh.release() : *index;
}

std::unique_ptr<Branch> Branch::create(Pool& pool, unsigned level, const NodeRef& ref,
                                       Shared<const Node> node) {
  const std::size_t extra = node->size() * sizeof(std::atomic<LiveNode*>);
  return std::unique_ptr<Branch>(new (pool, extra) Branch(level, ref, std::move(node)));
}

Branch::Branch(unsigned level, const NodeRef& stored, Shared<const Node> node)
    : LiveNode{{}, {}, stored}, level_(level), node_(std::move(node)) {
  std::uninitialized_value_construct_n(children(), node_->size());
}

Children Children::of(const Branch& branch, std::string_view lower) {
  Children children{entries_of<NodeRef>(branch.node(), lower), {}};
  for (std::size_t i = 0; i < children.entries.size(); ++i) {
    children.live.push_back(branch.child(i));
    if (children.live[i] != nullptr) children.entries[i].ref = children.live[i]->ref;
  }
  return children;
}

void Children::splice(std::size_t first, std::size_t count, const Children& replacement) {
  const auto splice_in = [&](auto& into, const auto& from) {
    const auto begin = into.begin() + static_cast<std::ptrdiff_t>(first);
    into.insert(into.erase(begin, begin + static_cast<std::ptrdiff_t>(count)), from.begin(),
                from.end());
  };
  splice_in(entries, replacement.entries);
  splice_in(live, replacement.live);
}

std::unique_ptr<Branch> Children::make_branch(Pool& pool, unsigned level, const NodeRef& ref,
                                              std::size_t first, std::size_t count) const {
  std::unique_ptr<Branch> branch =
      Branch::create(pool, level, ref,
                     make_inner_node<NodeRef>(pool, {}, std::span(entries).subspan(first, count)));
  for (std::size_t i = 0; i < count; ++i) branch->set_child(i, live[first + i]);
  return branch;
}

}  // namespace deltaleaf::internal
