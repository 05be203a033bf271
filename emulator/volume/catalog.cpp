#include "volume/catalog.h"

namespace deltaleaf::emu {
namespace {

void require(bool holds, const char* otherwise) {
  if (!holds) throw DamagedImage(otherwise);
}

void encode_packing(WireWriter& out, const Packing& packing) {
  out.text(to_string(packing.codec));
  out.number(static_cast<std::uint64_t>(packing.level));
  out.number(packing.min_stored_size);
  out.number(packing.rounding);
  out.number(packing.block_overhead);
}

Packing decode_packing(WireReader& in) {
  const Result<Codec> codec = parse_codec(in.text());
  require(codec.ok(), "its codec is unknown");
  const Packing packing{*codec, in.number<int>(), in.number<std::uint32_t>(),
                        in.number<std::uint32_t>(), in.number<std::uint32_t>()};
  require(check_packing(packing).ok(), "its packing is out of range");
  return packing;
}

void encode_data(WireWriter& out, const FileData& data) {
  out.number(data.size());
  out.number(data.blocks().size());
  for (const auto& [index, block] : data.blocks()) {
    out.number(index);
    out.number(block.stored.slot.offset);
    out.number(block.stored.slot.size);
    out.number(block.stored.checksum);
    out.number(block.cost);
  }
}

void decode_data(WireReader& in, FileData& data, std::vector<Slot>& slots) {
  data.resize(in.number());
  for (std::uint64_t left = in.number(); left > 0; --left) {
    const std::uint64_t index = in.number();
    const Slot slot{in.number(), in.number()};
    const FileBlock block{{slot, in.number<std::uint32_t>()}, in.number<std::uint32_t>()};
    require(slot.size <= kBlockSize && block.cost != 0, "a block has an impossible size");
    data.adopt(index, block);
    slots.push_back(slot);
  }
}

void encode_node(WireWriter& out, const Node& node) {
  out.number(node.id);
  out.number(node.ownership.mode);
  out.number(node.ownership.user);
  out.number(node.ownership.group);
  for (const timespec& time : {node.changed, node.modified, node.accessed}) {
    out.number(static_cast<std::uint64_t>(time.tv_sec));
    out.number(static_cast<std::uint64_t>(time.tv_nsec));
  }
  out.text(node.link_target);
  encode_data(out, node.data);
}

void decode_node(WireReader& in, FileTree& tree, std::vector<Slot>& slots) {
  const NodeId id = in.number();
  Node& node = tree.insert(id, {in.number<mode_t>(), in.number<uid_t>(), in.number<gid_t>()});
  for (timespec* time : {&node.changed, &node.modified, &node.accessed}) {
    *time = {in.number<time_t>(), in.number<long>()};
  }
  node.link_target = in.text();
  decode_data(in, node.data, slots);
}

}  // namespace

WireWriter encode_catalog(const Packing& packing, const FileTree& tree) {
  std::vector<const Node*> named;
  std::uint64_t entries = 0;
  for (const auto& [id, node] : tree.nodes()) {
    if (node.links != 0 && !is_hidden_file(id)) named.push_back(&node);
    entries += node.entries.size();
  }
  WireWriter out;
  encode_packing(out, packing);
  out.number(named.size());
  for (const Node* node : named) encode_node(out, *node);
  out.number(entries);
  for (const Node* directory : named) {
    for (const auto& [name, child] : directory->entries) {
      out.number(directory->id);
      out.number(child);
      out.text(name);
    }
  }
  return out;
}

std::vector<Slot> decode_catalog(std::span<const std::byte> catalog, Packing& packing,
                                 FileTree& tree) {
  WireReader in(catalog);
  packing = decode_packing(in);
  std::vector<Slot> slots;
  for (std::uint64_t left = in.number(); left > 0; --left) decode_node(in, tree, slots);
  for (std::uint64_t left = in.number(); left > 0; --left) {
    const NodeId directory = in.number();
    const NodeId child = in.number();
    require(tree.nodes().contains(directory) && tree.nodes().contains(child),
            "an entry names a missing file");
    require(!tree.node(child).is_directory() || tree.node(child).links == 0,
            "a directory has two names");
    FileTree::attach(tree.node(directory), in.text(), tree.node(child));
  }
  return slots;
}

}  // namespace deltaleaf::emu
