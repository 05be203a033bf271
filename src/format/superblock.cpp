#include "format/superblock.h"

#include "base/bytes.h"
#include "base/checksum.h"
#include "format/inner_node.h"

namespace deltaleaf::internal {
namespace {

// Every format version keeps the magic, the version and the checksum where they are.
constexpr std::string_view kMagic = "DELTALF\n";
constexpr std::size_t kChecksumOffset = kSuperblockSize - sizeof(std::uint64_t);
constexpr std::size_t kRingOffset = 464;
constexpr std::size_t kFeaturesOffset = 476;
constexpr std::size_t kCompressionOffset = 486;
constexpr std::size_t kBypassesOffset = 488;
constexpr std::size_t kLongKeysOffset = 492;

// The one list of fields, in their order on the device, serves both directions.
template <class S, class Visit>
void for_each_field(S& s, Visit visit) {
  visit(s.geometry.page_size, s.geometry.log_blocks, s.root.level, s.store_id, s.generation,
        s.device_blocks);
  visit(s.root.node.address, s.root.node.bytes, s.root.node.checksum, s.root.leaves,
        s.root.page_bytes, s.tree_blocks);
  visit(s.free_map.address, s.free_map.bytes, s.free_map.checksum, s.reserve.start,
        s.reserve.blocks);
  visit(s.newest, s.complete, s.wal.base, s.wal.start, s.wal.epoch_start, s.wal.durable,
        s.wal.epoch);
}

// A flag that is neither 0 nor 1, or a byte in unused room, would be lost at the next checkpoint.
bool encodes_to(const Superblock& superblock, std::string_view body) {
  std::array<char, kSuperblockSize> again{};
  encode_superblock(superblock, again);
  return std::string_view(again.data(), body.size()) == body;
}

}  // namespace

bool is_consistent(const Superblock& s) {
  const auto inside = [&](Run run) {
    return run.empty() || (run.start != Address::none && number(run.start) < s.device_blocks &&
                           run.blocks <= s.device_blocks - number(run.start));
  };
  constexpr std::uint64_t kFarFromOverflow = std::uint64_t{1} << 62;
  const WalLayout& wal = s.wal;
  return s.geometry.valid() && s.root.level >= 1 && s.root.level <= kMaxLevel &&
         s.root.node.bytes <= kBlockSize && s.device_blocks >= kMinStoreBlocks &&
         s.device_blocks <= kMaxBlocks && number(s.root.node.address) < s.device_blocks &&
         s.tree_blocks <= s.device_blocks && inside(s.free_map.run()) && inside(s.reserve) &&
         inside(wal.ring) && wal.ring.blocks <= kMaxRingBlocks && wal.runs.size() <= kMaxWalRuns &&
         s.complete <= s.newest && number(s.newest) < kMaxSequence &&
         std::all_of(
             wal.runs.begin(), wal.runs.end(),
             [&](Run run) { return !run.empty() && inside(run); }) &&
         wal.base < kFarFromOverflow && wal.base <= wal.start && wal.start <= wal.durable &&
         wal.epoch_start <= wal.durable && wal.durable <= wal.end();
}

WalPosition WalLayout::end() const {
  WalPosition position = base;
  for (const Run& run : runs) position += run.blocks;
  return position;
}

Run WalLayout::locate(WalPosition position) const {
  std::uint64_t offset = position - base;
  for (const Run& run : runs) {
    if (offset < run.blocks) return {run.start + offset, run.blocks - offset};
    offset -= run.blocks;
  }
  return {};
}

void encode_superblock(const Superblock& superblock, std::span<char> block) {
  assert(superblock.wal.runs.size() <= kMaxWalRuns);
  std::fill(block.begin(), block.end(), 0);
  char* to = store(copy_bytes(block.data(), kMagic), superblock.version);
  for_each_field(superblock, [&](const auto&... fields) { ((to = store(to, fields)), ...); });
  to = store(to, static_cast<std::uint32_t>(superblock.wal.runs.size()));
  for (const Run& run : superblock.wal.runs) {
    to = store(store(to, run.start), static_cast<std::uint32_t>(run.blocks));
  }
  const Run& ring = superblock.wal.ring;
  store(store(block.data() + kRingOffset, ring.start), static_cast<std::uint32_t>(ring.blocks));
  const Features& features = superblock.features;
  to = store(block.data() + kFeaturesOffset, features.expiring_trees);
  store(store(to, features.has_operands), features.has_hidden_trees);
  store(block.data() + kCompressionOffset, superblock.geometry.compression);
  store(block.data() + kBypassesOffset, superblock.bypasses);
  if (const Geometry& geometry = superblock.geometry; geometry.max_key_size != kMaxKeySize) {
    store(store(block.data() + kLongKeysOffset, geometry.max_key_size), geometry.key_seed);
  }
  store(block.data() + kChecksumOffset, checksum64({block.data(), kChecksumOffset}));
}

Result<Superblock> decode_superblock(std::string_view block) {
  if (block.size() < kSuperblockSize || !block.starts_with(kMagic)) {
    return Error(ErrorCode::not_a_store, "is not a deltaleaf superblock");
  }
  const std::string_view body = block.substr(0, kChecksumOffset);
  if (checksum64(body) != load<std::uint64_t>(block.data() + kChecksumOffset)) {
    return Error(ErrorCode::corruption, "fails its checksum");
  }
  ByteReader in(after(body, kMagic.size()));
  const auto version = in.fixed<std::uint32_t>();
  if (version == 0 || version > kFormatVersion) {
    return Error(ErrorCode::unsupported_format,
                 "the store has format version " + std::to_string(version) +
                     ", and this release reads up to version " + std::to_string(kFormatVersion) +
                     "; use a newer release");
  }
  Superblock superblock{.version = version};
  for_each_field(superblock, [&]<class... T>(T&... fields) { ((fields = in.fixed<T>()), ...); });
  const auto runs = in.fixed<std::uint32_t>();
  for (std::uint32_t i = 0; i < runs && i < kMaxWalRuns; ++i) {
    const auto start = in.fixed<Address>();
    superblock.wal.runs.push_back({start, in.fixed<std::uint32_t>()});
  }
  superblock.wal.ring = {load<Address>(block.data() + kRingOffset),
                         load<std::uint32_t>(block.data() + kRingOffset + sizeof(Address))};
  superblock.features = {load<std::uint64_t>(block.data() + kFeaturesOffset),
                         block[kFeaturesOffset + sizeof(std::uint64_t)] != 0,
                         block[kFeaturesOffset + sizeof(std::uint64_t) + 1] != 0};
  superblock.geometry.compression = load<Compression>(block.data() + kCompressionOffset);
  superblock.bypasses = load<std::uint32_t>(block.data() + kBypassesOffset);
  if (const auto limit = load<std::uint32_t>(block.data() + kLongKeysOffset); limit != 0) {
    superblock.geometry.max_key_size = limit;
    superblock.geometry.key_seed =
        load<std::uint64_t>(block.data() + kLongKeysOffset + sizeof limit);
  }
  if (runs > kMaxWalRuns || !is_consistent(superblock) || !encodes_to(superblock, body)) {
    return Error(ErrorCode::corruption, "is malformed");
  }
  return superblock;
}

}  // namespace deltaleaf::internal
