#include "tree/node/nodes.h"

#include "base/errors.h"
#include "format/stored_key.h"

namespace deltaleaf::internal {
namespace {

template <class Ref>
Result<Shared<const Node>> decode_node(const Storage& storage, std::string_view block,
                                       const NodeRef& ref, unsigned level) {
  const auto entries = decode_inner_node<Ref>(block, ref, level, storage.geometry);
  DELTALEAF_TRY(entries);
  return make_inner_node<Ref>(storage.pool, NodeId::of(ref), *entries);
}

}  // namespace

std::string describe_key(std::string_view stored) {
  const std::optional<UserKey> user = split_stored_key(stored);
  if (!user) return "the list of named trees";
  return quoted(user->key) +
         (user->tree == Tree{} ? "" : " of tree " + std::to_string(user->tree.id));
}

std::string describe(Fences fences) {
  return " (keys from " + (fences.lower.empty() ? "the first" : describe_key(fences.lower)) +
         " to " + (fences.upper.empty() ? "the last" : describe_key(fences.upper)) + ")";
}

Result<Shared<const Node>> open_inner_node(const Storage& storage, std::string_view block,
                                           const NodeRef& ref, unsigned level) {
  return level == 0 ? decode_node<LeafRef>(storage, block, ref, level)
                    : decode_node<NodeRef>(storage, block, ref, level);
}

Result<Shared<const Node>> read_inner_node(const Storage& storage, const NodeRef& ref,
                                           unsigned level) {
  constexpr std::size_t kMemoryNeeded = 6 * kBlockSize;
  storage.cache.make_room(kMemoryNeeded);
  const Buffer block = Buffer::of_blocks(storage.pool, 1);
  DELTALEAF_TRY(storage.disk.read(ref.address, block.span()));
  return open_inner_node(storage, view_of(block.span()), ref, level);
}

template <class Ref>
Shared<const Node> make_inner_node(Pool& pool, const NodeId& id,
                                   std::span<const Entry<Ref>> entries) {
  const auto record_of = [&](const Entry<Ref>& entry) {
    return Record{&entry == entries.data() ? "" : entry.separator, bytes_of(entry.ref)};
  };
  std::size_t weight = 0;
  for (const Entry<Ref>& entry : entries) weight += record_of(entry).weight();
  RecordsBuilder builder(pool);
  RecordsBuilder::Draft draft = builder.start(weight);
  for (const Entry<Ref>& entry : entries) static_cast<void>(draft.add({}, record_of(entry)));
  return Node::create(pool, id, draft.finish(), true);
}

template <class Ref>
Result<NodeRef> write_inner_node(const Storage& storage, unsigned level,
                                 std::span<const Entry<Ref>> entries) {
  if (!storage.state.require(node_size(entries) <= kInnerNodeCapacity,
                             "an inner node overflows its block")) {
    return storage.state.check_device_writable();
  }
  const Buffer block = Buffer::of_blocks(storage.pool, 1);
  NodeRef ref = encode_inner_node(level, entries, block.span());
  const Result<Address> address = storage.space.allocate(1);
  DELTALEAF_TRY(address);
  ref.address = *address;
  const Status written = storage.disk.write(ref.address, block.span(), Content::metadata);
  if (written) return ref;
  storage.space.discard({ref.address, 1});
  return written;
}

template <class Ref>
std::vector<std::span<const Entry<Ref>>> split_into_nodes(std::span<const Entry<Ref>> entries) {
  const std::size_t total = node_size(entries);
  if (total <= kInnerNodeCapacity) return {entries};
  // A leaf's reference grows once it has a log, so each part gets room to spare.
  const std::size_t target = total / divide_up(total, kInnerNodeCapacity * 3 / 4);
  std::vector<std::span<const Entry<Ref>>> parts;
  while (!entries.empty()) {
    std::size_t count = 2;
    std::size_t size = node_size(entries.first(std::min(count, entries.size())));
    // No part gets one entry alone if that can be helped.
    while (count < entries.size() && (size < target || count + 1 == entries.size()) &&
           size + entry_size(entries[count]) <= kInnerNodeCapacity) {
      size += entry_size(entries[count++]);
    }
    if (count + 1 == entries.size() && count > 2) --count;
    // The separator between two parts goes up a level, so a much shorter one nearby is better.
    constexpr std::size_t kMuchShorter = 48;
    for (std::size_t cut = count, least = std::max<std::size_t>(count / 3, 2);
         count < entries.size() && cut-- > least;) {
      if (entries[cut].separator.size() + kMuchShorter < entries[count].separator.size())
        count = cut;
    }
    parts.push_back(entries.first(std::min(count, entries.size())));
    entries = entries.subspan(parts.back().size());
  }
  return parts;
}

template Shared<const Node> make_inner_node(Pool&, const NodeId&, std::span<const Entry<LeafRef>>);
template Shared<const Node> make_inner_node(Pool&, const NodeId&, std::span<const Entry<NodeRef>>);
template Result<NodeRef> write_inner_node(const Storage&, unsigned,
                                          std::span<const Entry<LeafRef>>);
template Result<NodeRef> write_inner_node(const Storage&, unsigned,
                                          std::span<const Entry<NodeRef>>);
template std::vector<std::span<const Entry<LeafRef>>> split_into_nodes(
    std::span<const Entry<LeafRef>>);
template std::vector<std::span<const Entry<NodeRef>>> split_into_nodes(
    std::span<const Entry<NodeRef>>);

}  // namespace deltaleaf::internal
