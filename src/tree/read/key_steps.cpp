#include "tree/read/key_steps.h"

#include "base/checksum.h"

namespace deltaleaf::internal {

namespace {

constexpr std::size_t kOperandsWorthRemembering = 16;
// So that what is remembered takes no more memory than the operands do.
constexpr std::size_t kBytesPerOperand = 16;

}  // namespace

Result<bool> KeySteps::gather(const Node* at_hand) {
  const Storage& storage = path_.storage;
  stack_.clear();
  const auto at_segment = [&](const Descent::Place& place) {
    const Segment& segment = *place.segment;
    if (segment.deltas.empty()) return false;
    segment.index(storage.pool)
        .gather(after(key_, segment.prefix().size()), moment_.sequence, stack_);
    if (stack_.is_closed()) blocks_ = storage.reclaimer.protect_blocks();
    return stack_.is_closed();
  };
  const auto at_leaf = [&](const Descent::Place& place) { note_place(place, at_hand); };
  Descent descent(path_, moment_, key_);
  Result<bool> in_time = descent.run<false>(at_segment, at_leaf, [&](Fences) { stack_.clear(); });
  if (!in_time || !*in_time) return in_time;
  pending_ = stack_.deltas();
  if (descent.stored_deltas().exists()) {
    DELTALEAF_TRY(
        ScratchReader(storage, descent.stored_deltas()).gather(key_, moment_.sequence, stack_));
  }
  DELTALEAF_TRY(gather_logged());
  DELTALEAF_TRY(gather_stored());
  return true;
}

void KeySteps::note_place(const Descent::Place& place, const Node* at_hand) {
  const Storage& storage = path_.storage;
  blocks_ = storage.reclaimer.protect_blocks();
  if (place.summary != nullptr) {
    const std::uint64_t hash = checksum64(key_);
    SummaryReader reader(summary_entries(*place.summary), *place.twig_ref);
    for (SummaryEntry entry; reader.next(entry);) {
      if (entry.may_hold(key_, hash)) logged_.push_back(entry.block);
    }
  }
  leaf_ref_ = place.leaf;
  if (!leaf_ref_.exists()) return;
  const NodeId id = NodeId::of(leaf_ref_);
  leaf_ = Shared<const Node>(at_hand != nullptr && at_hand->id() == id ? at_hand
                                                                       : storage.cache.find(id));
}

Status KeySteps::gather_logged() {
  const Storage& storage = path_.storage;
  if (logged_.empty() || stack_.is_closed()) return {};
  std::vector<Shared<const Node>> nodes;
  std::vector<DeltaBlockRef> unread;
  for (const DeltaBlockRef& block : logged_) {
    if (!nodes.emplace_back(storage.cache.hold(NodeId::of(block)))) unread.push_back(block);
  }
  if (!unread.empty()) {
    path_.count_miss();
    Result<std::vector<Shared<const Node>>> read = load_delta_blocks(storage, unread, true);
    DELTALEAF_TRY(read);
    auto next = read->begin();
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (nodes[i]) continue;
      nodes[i] = std::move(*next++);
      if (storage.cache.admits(logged_[i])) storage.cache.insert(nodes[i]);
    }
  }
  path_.charge_twig_log(key_, DrainRequests::kCostOfLookup * nodes.size());
  for (; !nodes.empty() && !stack_.is_closed(); nodes.pop_back()) {
    const Node::Position position = nodes.back()->search(key_);
    if (position.exact) stack_.put_under(nodes.back()->records()[position.index]);
  }
  return {};
}

Status KeySteps::gather_stored() {
  if (!leaf_ref_.exists() || stack_.is_closed()) return {};
  if (leaf_) {
    path_.hits.add();
  } else {
    path_.count_miss();
    const bool whole = path_.storage.cache.admits(leaf_ref_);
    const ExtentPart part =
        whole ? ExtentPart::whole(leaf_ref_) : ExtentPart::with_key(leaf_ref_, key_);
    const LeafLoader::Lease buffer = path_.loader.lease();
    DELTALEAF_TRY(buffer->read({&part, 1}));
    if (!whole) {
      const Result<std::optional<Record>> record = buffer->find(0, key_);
      if (record && *record) stack_.put_under(**record);
      return record.status();
    }
    Result<Shared<const Node>> node = buffer->node(0, true);
    DELTALEAF_TRY(node);
    leaf_ = std::move(*node);
  }
  if (const Node::Position position = leaf_->search(key_); position.exact) {
    stack_.put_under(leaf_->records()[position.index]);
  }
  return {};
}

void KeySteps::remember(std::string_view value, Time until) {
  if (pending_ < kOperandsWorthRemembering || value.size() > kBytesPerOperand * pending_) return;
  std::string steps;
  append_step(steps, {.bytes = value, .until = until});
  const auto at_segment = [&](const Descent::Place& place) {
    const Segment& segment = *place.segment;
    if (!segment.deltas.empty()) {
      segment.index(path_.storage.pool)
          .remember(after(key_, segment.prefix().size()), moment_.sequence, steps);
    }
    return true;
  };
  // It only saves time, so a failure does not matter.
  static_cast<void>(
      Descent(path_, moment_, key_).run<false>(at_segment, Descent::kPass, Descent::kPass));
}

}  // namespace deltaleaf::internal
