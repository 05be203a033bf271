#include "format/inner_node.h"

#include <array>

#include "base/bytes.h"
#include "base/checksum.h"
#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

constexpr unsigned kLogBlocksMask = 0x0F;
// With all those bits set, the count follows in a byte of its own.
constexpr unsigned kManyLogBlocks = kLogBlocksMask;
constexpr unsigned kLargeValuesFlag = 0x10;
constexpr unsigned kPageBlocksShift = 5;
constexpr std::size_t kMaxNodeRefSize =
    varint_size(kMaxBlocks) + kMaxVarintSize + varint_size(kBlockSize) + sizeof(std::uint32_t);
constexpr unsigned kContinuedBlocksShift = 13;
// No node is this long, so the bit says that the twig has a log.
constexpr std::uint32_t kTwigLogFlag = 2 * kBlockSize;
constexpr std::size_t kTwigLogRefSize = 11;
constexpr std::size_t kPackedLogCountsSize = 11;

// These are above any length too. What they announce follows the reference's first checksum.
constexpr std::uint32_t kCountsFlag = 4 * kBlockSize;
constexpr std::uint32_t kSweepFlag = 8 * kBlockSize;
/// A sweep time had no room, so the child has to be asked.
constexpr std::uint32_t kMaySweepFlag = 16 * kBlockSize;
constexpr std::uint32_t kLargeBytesFlag = 2 * kMaxPageSize;
constexpr std::uint32_t kStepsFlag = 4 * kMaxPageSize;

/// How much of their digests a branch's references have room for.
enum class Detail : std::uint8_t { all, sweep_times, none };

// The high half of a float, which is within 0.4% of it.
char* store_amount(char* to, float amount) {
  return store(to,
               static_cast<std::uint16_t>((std::bit_cast<std::uint32_t>(amount) + 0x8000) >> 16));
}

float read_amount(ByteReader& in) {
  constexpr float kFarFromOverflow = 1e18F;
  const auto amount = std::bit_cast<float>(std::uint32_t{in.fixed<std::uint16_t>()} << 16);
  if (!(amount >= 0 && amount < kFarFromOverflow)) in.fail();
  return amount;
}

char* store_shape(char* to, const PackedLeaf& shape) {
  for (std::size_t i = 0; i < shape.frames; ++i) {
    to = store_varint(to, shape.frame_ends[i] - shape.frame_start(i));
  }
  return store(to, shape.log_room);
}

PackedLeaf read_shape(ByteReader& in, const Geometry& geometry, std::size_t frames) {
  PackedLeaf shape;
  if (frames > kMaxPackedFrames) in.fail();
  for (; in.ok() && shape.frames < frames; ++shape.frames) {
    const std::size_t size = in.varint_up_to(geometry.page_blocks() * kBlockSize - shape.bytes());
    if (size <= kPackedFrameOverhead) in.fail();
    shape.frame_ends[shape.frames] = static_cast<std::uint16_t>(shape.bytes() + size);
  }
  shape.log_room = in.fixed<std::uint8_t>();
  if (shape.log_room > geometry.log_blocks) in.fail();
  return shape;
}

char* store_ref(char* to, const LeafRef& ref, Detail = Detail::all) {
  const std::size_t places = ref.frame_places();
  to = store_varint(to, number(ref.extent));
  to = store(to, static_cast<std::uint8_t>(std::min<unsigned>(ref.log_blocks, kManyLogBlocks) |
                                           (ref.may_own_large_values ? kLargeValuesFlag : 0) |
                                           (places - 1) << kPageBlocksShift));
  if (ref.log_blocks >= kManyLogBlocks) to = store(to, ref.log_blocks);
  if (ref.is_packed()) to = store_shape(to, ref.packed());
  to = store_varint(to, ref.page_bytes | (ref.large_bytes != 0 ? kLargeBytesFlag : 0) |
                            (ref.has_steps ? kStepsFlag : 0));
  to = store_varint(to, ref.page_records);
  to = store_varint(to, ref.weight);
  to = store(to, ref.page_checksum);
  if (ref.large_bytes != 0) to = store_amount(to, ref.large_bytes);
  if (ref.has_steps) to = store_varint(store_varint(to, ref.sweep_at + 1U), ref.log_expiring);
  if (places > 1) {
    to = store_varint(to, (ref.page_prefix * kMaxBlockHeadSize + (ref.head_size - 1U)) |
                              std::size_t{ref.continued_blocks} << kContinuedBlocksShift);
  }
  for (std::size_t i = 0; i + 1 < places; ++i) {
    if (!ref.starts_frame(i + 1)) continue;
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
  if (ref.log_blocks == kManyLogBlocks) {
    ref.log_blocks = in.fixed<std::uint8_t>();
    if (ref.log_blocks < kManyLogBlocks) in.fail();
  }
  const std::size_t places = (flags >> kPageBlocksShift) + 1U;
  ref.page_blocks = static_cast<std::uint8_t>(places);
  ref.compression = geometry.compression;
  if (ref.is_packed()) ref.set_packed(read_shape(in, geometry, places));
  const std::size_t most_bytes =
      ref.is_packed() ? geometry.max_packed_weight() : geometry.page_size;
  ref.may_own_large_values = (flags & kLargeValuesFlag) != 0;
  const auto flagged = in.varint_up_to(kStepsFlag | kLargeBytesFlag | most_bytes);
  ref.page_bytes = static_cast<std::uint16_t>(flagged);
  ref.has_steps = (flagged & kStepsFlag) != 0;
  ref.page_records = in.varint_up_to(ref.page_bytes);
  ref.weight = in.varint_up_to<std::uint16_t>(kMaxLeafWeight);
  ref.page_checksum = in.fixed<std::uint32_t>();
  if ((flagged & kLargeBytesFlag) != 0) ref.large_bytes = read_amount(in);
  if (ref.has_steps) {
    ref.sweep_at = in.varint_up_to(kNoSweep) - 1U;
    ref.log_expiring = in.varint_up_to<std::uint16_t>(UINT16_MAX);
  }
  if (!ref.exists() || ref.page_bytes == 0 || ref.page_bytes > most_bytes ||
      ref.page_blocks > geometry.page_blocks() || ref.log_blocks > ref.log_room(geometry)) {
    return in.fail();
  }
  if (places > 1) {
    const std::size_t may_continue = ref.is_packed() ? 0 : places - 1;
    const std::size_t fields =
        in.varint_up_to((std::size_t{1} << (kContinuedBlocksShift + may_continue)) - 1);
    const std::size_t sizes = fields % (1U << kContinuedBlocksShift);
    if (sizes / kMaxBlockHeadSize > kMaxStoredKeySize) return in.fail();
    ref.continued_blocks = static_cast<std::uint8_t>(fields >> kContinuedBlocksShift);
    ref.page_prefix = static_cast<std::uint16_t>(sizes / kMaxBlockHeadSize);
    ref.head_size = static_cast<std::uint8_t>(sizes % kMaxBlockHeadSize + 1);
  }
  for (std::size_t i = 0; i + 1 < places; ++i) {
    if (!ref.starts_frame(i + 1)) continue;
    copy_bytes(reinterpret_cast<char*>(&ref.block_heads[i]), in.bytes(ref.head_size));
  }
  if (ref.log_blocks == 0) return;
  ref.log_removes = in.varint_up_to(ref.weight);
  ref.log_keys.bits = ~in.varint();
  ref.open_bytes = in.varint_up_to<std::uint16_t>(kBlockSize);
  ref.open_checksum = in.fixed<std::uint32_t>();
}

char* store_ref(char* to, const NodeRef& ref, Detail detail) {
  to = store_varint(to, number(ref.address));
  to = store_varint(to, number(ref.flushed));
  const TwigLogRef& log = ref.log;
  const Digest& digest = ref.digest;
  std::uint32_t flags = log.room != 0 ? kTwigLogFlag : 0;
  if (digest.keys != 0 && detail == Detail::all) flags |= kCountsFlag;
  if (digest.sweep_at != kNoSweep) flags |= detail == Detail::none ? kMaySweepFlag : kSweepFlag;
  to = store(store_varint(to, ref.bytes | flags), ref.checksum);
  if ((flags & kCountsFlag) != 0) to = store_amount(store_amount(to, digest.keys), digest.bytes);
  if ((flags & kSweepFlag) != 0) to = store(to, digest.sweep_at);
  if (log.room == 0) return to;
  to = store(store(store(to, log.room), log.summary_blocks), log.delta_blocks);
  to = store(store(store(to, log.removes_left), log.open_bytes), log.open_checksum);
  if (!log.is_packed()) return to;
  to = store(store(to, log.runs_left), log.blocks_left);
  return store(store(store(to, log.weight_kib), log.large_blocks), log.tail_bytes);
}

void read_ref(ByteReader& in, const Geometry& geometry, NodeRef& ref) {
  ref.address = Address{in.varint_up_to(kMaxBlocks - 1)};
  ref.flushed = Sequence{in.varint_up_to(kMaxSequence)};
  const auto flagged = in.varint_up_to(2 * kMaySweepFlag - 1);
  ref.bytes = flagged % kTwigLogFlag;
  ref.checksum = in.fixed<std::uint32_t>();
  if (ref.bytes > kBlockSize) in.fail();
  if ((flagged & kCountsFlag) != 0) ref.digest = {read_amount(in), read_amount(in)};
  if ((flagged & kSweepFlag) != 0) ref.digest.sweep_at = in.fixed<SweepTime>();
  if ((flagged & kMaySweepFlag) != 0) ref.digest.sweep_at = 0;
  if ((flagged & kTwigLogFlag) == 0) return;
  TwigLogRef& log = ref.log;
  log.room = in.fixed<std::uint8_t>();
  log.summary_blocks = in.fixed<std::uint8_t>();
  log.delta_blocks = in.fixed<std::uint8_t>();
  log.removes_left = in.fixed<std::uint16_t>();
  log.open_bytes = in.fixed<std::uint16_t>();
  log.open_checksum = in.fixed<std::uint32_t>();
  log.compression = geometry.compression;
  if (log.is_packed()) {
    log.runs_left = in.fixed<std::uint8_t>();
    log.blocks_left = in.fixed<std::uint8_t>();
    log.weight_kib = in.fixed<std::uint16_t>();
    log.large_blocks = in.fixed<std::uint16_t>();
    log.tail_bytes = in.fixed<decltype(log.tail_bytes)>();
    if (log.empty() && log.tail() != Address::none) in.fail();
  }
  if (!ref.exists() || log.room == 0 ||
      log.summary_blocks + (log.is_packed() ? 0 : log.delta_blocks) > log.room ||
      (log.summary_blocks == 0) != log.empty() || log.open_bytes > kBlockSize) {
    in.fail();
  }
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
  return separator_size(entry.separator) + kMaxNodeRefSize +
         (entry.ref.log.room != 0 ? kTwigLogRefSize : 0) +
         (entry.ref.log.is_packed() ? kPackedLogCountsSize : 0);
}

// A leaf's log is taken to hold overwrites and removes.
Digest Digest::of(const LeafRef& leaf) {
  const auto records = static_cast<float>(leaf.page_records);
  const float keys = std::max(records - static_cast<float>(leaf.log_removes), 1.0F);
  const float bytes = leaf.log_blocks == 0
                          ? static_cast<float>(leaf.weight) - records * kRecordOverhead
                          : static_cast<float>(leaf.page_bytes);
  return {keys, (std::max(bytes, 0.0F) + leaf.large_bytes) * keys / std::max(records, 1.0F),
          leaf.sweep_at};
}

template <class Ref>
Digest digest_of(std::span<const Entry<Ref>> entries) {
  Digest sum;
  bool is_counted = true;
  for (const Entry<Ref>& entry : entries) {
    Digest own;
    if constexpr (std::is_same_v<Ref, LeafRef>) {
      own = Digest::of(entry.ref);
    } else {
      own = entry.ref.digest;
    }
    is_counted &= own.keys != 0 || !entry.ref.exists();
    sum = {sum.keys + own.keys, sum.bytes + own.bytes, std::min(sum.sweep_at, own.sweep_at)};
  }
  return is_counted ? sum : Digest{.sweep_at = sum.sweep_at};
}

template <class Ref>
NodeRef encode_inner_node(unsigned level, std::span<const Entry<Ref>> entries,
                          std::span<char> block) {
  // Digests take the room that entry_size() allows for addresses and sequences to grow.
  const auto fits = [&](Detail detail) {
    std::array<char, 2 * sizeof(Ref)> ref;
    std::size_t size = 0;
    for (const Entry<Ref>& entry : entries) {
      size += static_cast<std::size_t>(store_ref(ref.data(), entry.ref, detail) - ref.data());
      if (&entry != entries.data()) size += separator_size(entry.separator);
    }
    return size <= kInnerNodeCapacity;
  };
  const Detail detail = level == 0 || fits(Detail::all) ? Detail::all
                        : fits(Detail::sweep_times)     ? Detail::sweep_times
                                                        : Detail::none;
  char* to = store(block.data(), static_cast<std::uint8_t>(level));
  for (const Entry<Ref>& entry : entries) {
    if (&entry != entries.data()) {
      to = copy_bytes(store_varint(to, entry.separator.size()), entry.separator);
    }
    to = store_ref(to, entry.ref, detail);
  }
  const auto bytes = static_cast<std::uint32_t>(to - block.data());
  assert(bytes <= kBlockSize);
  std::memset(to, 0, kBlockSize - bytes);
  return {
      .checksum = checksum32({block.data(), bytes}), .bytes = bytes, .digest = digest_of(entries)};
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
    if constexpr (std::is_same_v<Ref, NodeRef>) {
      if (level != 1 && entry.ref.log.room != 0) in.fail();
    }
    entries.push_back(entry);
  } while (!in.at_end());
  if (!in.ok()) return damage("inner node", ref.address, "is malformed or out of order");
  return entries;
}

template Digest digest_of(std::span<const Entry<LeafRef>>);
template Digest digest_of(std::span<const Entry<NodeRef>>);
template NodeRef encode_inner_node(unsigned, std::span<const Entry<LeafRef>>, std::span<char>);
template NodeRef encode_inner_node(unsigned, std::span<const Entry<NodeRef>>, std::span<char>);
template Result<std::vector<Entry<LeafRef>>> decode_inner_node(std::string_view, const NodeRef&,
                                                               unsigned, const Geometry&);
template Result<std::vector<Entry<NodeRef>>> decode_inner_node(std::string_view, const NodeRef&,
                                                               unsigned, const Geometry&);

}  // namespace deltaleaf::internal
