#include "format/inner_node.h"

#include <array>

#include "base/bytes.h"
#include "base/checksum.h"
#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

constexpr unsigned kLogBlocksMask = 0x0F;
constexpr unsigned kLargeValuesFlag = 0x10;
constexpr unsigned kPageBlocksShift = 5;
constexpr std::size_t kMaxNodeRefSize =
    varint_size(kMaxBlocks) + kMaxVarintSize + varint_size(kBlockSize) + sizeof(std::uint32_t);

char* store_ref(char* to, const LeafRef& ref) {
  to = store_varint(to, number(ref.extent));
  to = store(to, static_cast<std::uint8_t>(ref.log_blocks |
                                           (ref.may_own_large_values ? kLargeValuesFlag : 0) |
                                           (ref.page_blocks - 1U) << kPageBlocksShift));
  to = store_varint(to, ref.page_bytes);
  to = store_varint(to, ref.page_records);
  to = store_varint(to, ref.weight);
  to = store(to, ref.page_checksum);
  if (ref.page_blocks > 1) {
    to = store_varint(to, ref.page_prefix * kMaxBlockHeadSize + (ref.head_size - 1U));
  }
  for (std::size_t i = 0; i + 1 < ref.page_blocks; ++i) {
    to = copy_bytes(to, bytes_of(ref.block_heads[i]).substr(0, ref.head_size));
  }
  if (ref.log_blocks == 0) return to;
  to = store_varint(to, ref.log_removes);
  // Small records soon fill the filter, and a full one then takes one byte.
  to = store_varint(to, ~ref.log_keys.bits);
  to = store_varint(to, ref.open_bytes);
  return store(to, ref.open_checksum);
}

void read_ref(ByteReader& in, const Geometry& geometry, LeafRef& ref) {
  ref.extent = Address{in.varint_up_to(kMaxBlocks - 1)};
  const auto flags = in.fixed<std::uint8_t>();
  ref.log_blocks = flags & kLogBlocksMask;
  ref.page_blocks = static_cast<std::uint8_t>((flags >> kPageBlocksShift) + 1);
  ref.may_own_large_values = (flags & kLargeValuesFlag) != 0;
  ref.page_bytes = in.varint_up_to(static_cast<std::uint16_t>(geometry.page_size));
  ref.page_records = in.varint_up_to(ref.page_bytes);
  ref.weight = in.varint_up_to<std::uint16_t>(kMaxLeafWeight);
  ref.page_checksum = in.fixed<std::uint32_t>();
  if (!ref.exists() || ref.page_bytes == 0 || ref.log_blocks > geometry.log_blocks ||
      ref.page_blocks > geometry.page_blocks()) {
    return in.fail();
  }
  if (ref.page_blocks > 1) {
    const std::size_t sizes = in.varint_up_to((kMaxStoredKeySize + 1) * kMaxBlockHeadSize - 1);
    ref.page_prefix = static_cast<std::uint16_t>(sizes / kMaxBlockHeadSize);
    ref.head_size = static_cast<std::uint8_t>(sizes % kMaxBlockHeadSize + 1);
  }
  for (std::size_t i = 0; i + 1 < ref.page_blocks; ++i) {
    copy_bytes(reinterpret_cast<char*>(&ref.block_heads[i]), in.bytes(ref.head_size));
  }
  if (ref.log_blocks == 0) return;
  ref.log_removes = in.varint_up_to(ref.weight);
  ref.log_keys.bits = ~in.varint();
  ref.open_bytes = in.varint_up_to<std::uint16_t>(kBlockSize);
  ref.open_checksum = in.fixed<std::uint32_t>();
}

char* store_ref(char* to, const NodeRef& ref) {
  to = store_varint(to, number(ref.address));
  to = store_varint(to, number(ref.flushed));
  to = store_varint(to, ref.bytes);
  return store(to, ref.checksum);
}

void read_ref(ByteReader& in, const Geometry&, NodeRef& ref) {
  ref.address = Address{in.varint_up_to(kMaxBlocks - 1)};
  ref.flushed = Sequence{in.varint()};
  ref.bytes = in.varint_up_to<std::uint32_t>(kBlockSize);
  ref.checksum = in.fixed<std::uint32_t>();
}

std::size_t separator_size(std::string_view separator) {
  return varint_size(separator.size()) + separator.size();
}

}  // namespace

std::size_t entry_size(const Entry<LeafRef>& entry) {
  std::array<char, 2 * sizeof(LeafRef)> bytes;
  return separator_size(entry.separator) +
         static_cast<std::size_t>(store_ref(bytes.data(), entry.ref) - bytes.data());
}

std::size_t entry_size(const Entry<NodeRef>& entry) {
  return separator_size(entry.separator) + kMaxNodeRefSize;
}

template <class Ref>
NodeRef encode_inner_node(unsigned level, std::span<const Entry<Ref>> entries,
                          std::span<char> block) {
  char* to = store(block.data(), static_cast<std::uint8_t>(level));
  for (const Entry<Ref>& entry : entries) {
    if (&entry != entries.data()) {
      to = copy_bytes(store_varint(to, entry.separator.size()), entry.separator);
    }
    to = store_ref(to, entry.ref);
  }
  const auto bytes = static_cast<std::uint32_t>(to - block.data());
  assert(bytes <= kBlockSize);
  std::memset(to, 0, kBlockSize - bytes);
  return {.checksum = checksum32({block.data(), bytes}), .bytes = bytes};
}

template <class Ref>
Result<std::vector<Entry<Ref>>> decode_inner_node(std::string_view block, const NodeRef& ref,
                                                  unsigned level, const Geometry& geometry) {
  const std::string_view bytes = block.substr(0, ref.bytes);
  if (checksum32(bytes) != ref.checksum) {
    return damage("inner node", ref.address, "fails its checksum");
  }
  ByteReader in(bytes);
  if (in.fixed<std::uint8_t>() != level) in.fail();
  std::vector<Entry<Ref>> entries;
  entries.reserve(bytes.size() / 16);
  do {
    Entry<Ref> entry;
    if (!entries.empty()) {
      entry.separator = in.bytes(in.varint_up_to(kMaxStoredKeySize));
      if (compare(entries.back().separator, entry.separator) >= 0) in.fail();
    }
    read_ref(in, geometry, entry.ref);
    entries.push_back(entry);
  } while (!in.at_end());
  if (!in.ok()) return damage("inner node", ref.address, "is malformed or out of order");
  return entries;
}

template NodeRef encode_inner_node(unsigned, std::span<const Entry<LeafRef>>, std::span<char>);
template NodeRef encode_inner_node(unsigned, std::span<const Entry<NodeRef>>, std::span<char>);
template Result<std::vector<Entry<LeafRef>>> decode_inner_node(std::string_view, const NodeRef&,
                                                               unsigned, const Geometry&);
template Result<std::vector<Entry<NodeRef>>> decode_inner_node(std::string_view, const NodeRef&,
                                                               unsigned, const Geometry&);

}  // namespace deltaleaf::internal
