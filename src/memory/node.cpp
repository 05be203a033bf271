#include "memory/node.h"

#include <algorithm>

#include "base/prefetch.h"

namespace deltaleaf::internal {

Node::Node(const NodeId& id, std::size_t size, std::size_t prefix_size, bool inner)
    : size_(static_cast<std::uint16_t>(size)),
      prefix_size_(static_cast<std::uint16_t>(prefix_size)),
      id_(id),
      inner_(inner) {
  static const CountBelow best = best_count_below();
  count_below_ = best;
}

Shared<const Node> Node::create(Pool& pool, const NodeId& id, const Records& records, bool inner,
                                Stay stay) {
  const std::size_t size = records.size();
  const std::size_t first = inner ? 1 : 0;
  std::string_view prefix;
  if (size > 1) {
    prefix = records.key(first);
    prefix = prefix.substr(0, common_prefix(prefix, records.key(size - 1)));
  }
  const std::size_t groups = groups_for(size);
  const std::size_t words = round_up(groups, kHeadsPerGroup) + groups * kHeadsPerGroup;
  const std::size_t extra = round_up(prefix.size(), 4) + words * sizeof(std::uint32_t) +
                            (size + 1) * sizeof(std::uint16_t) + records.data().size();
  Node* node = new (pool, extra, stay) Node(id, size, prefix.size(), inner);

  auto* hints = const_cast<std::uint32_t*>(node->hints());
  auto* heads = const_cast<std::uint32_t*>(node->heads());
  auto* slots = const_cast<std::uint16_t*>(node->slots());
  copy_bytes(const_cast<char*>(node->prefix()), prefix);
  std::fill_n(hints, words, kNoHead);
  for (std::size_t i = 0; groups != 0 && i < size; ++i) {
    heads[i] = i < first ? 0 : head_of(after(records.key(i), prefix.size()));
  }
  for (std::size_t g = 0; g < groups; ++g) hints[g] = heads[(g + 1) * kHeadsPerGroup - 1];
  slots[0] = 0;
  if (size != 0) std::copy_n(records.slots(), size + 1, slots);
  copy_bytes(reinterpret_cast<char*>(slots + size + 1), records.data());
  return Shared<const Node>(node);
}

std::size_t Node::heads_below(std::uint32_t head) const {
  const std::size_t first = count_below_(hints(), hint_groups(), head) * kHeadsPerGroup;
  if (first >= size_) return size_;
  __builtin_prefetch(slots() + first);
  return first + count_below_(heads() + first, 1, head);
}

Node::Position Node::search(std::string_view key) const {
  if (size_ <= 1) [[unlikely]] {
    const int order = size_ == 0 ? 1 : compare(records().key(0), key);
    return {order < 0 ? 1U : 0U, order == 0};
  }
  const std::string_view shared(prefix(), prefix_size_);
  if (const std::size_t same = common_prefix(key, shared); same < shared.size()) [[unlikely]] {
    return {compare(after(key, same), after(shared, same)) < 0 ? 0 : size(), false};
  }
  const std::uint32_t head = head_of(after(key, shared.size()));
  std::size_t low = heads_below(head);
  if (low == size_ || heads()[low] != head) return {low, false};

  // Only the keys themselves can tell those with the same head apart.
  std::size_t high = low + 1;
  if (high < size_ && heads()[high] == head) high = head == kNoHead ? size_ : heads_below(head + 1);
  const Records all = records();
  // The caller's copy of the value would otherwise start to wait once the key has come.
  constexpr std::size_t kStartOfRecord = 3 * kCacheLine;
  prefetch(all.start_of(low), kStartOfRecord);
  while (low < high) {
    const std::size_t middle = (low + high) / 2;
    const int order = compare(all.key(middle), key);
    if (order == 0) return {middle, true};
    if (order < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return {low, false};
}

}  // namespace deltaleaf::internal
