#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "deltaleaf/status.h"
#include "format/child_ref.h"
#include "format/wal_group.h"

namespace deltaleaf::internal {

inline constexpr std::uint32_t kFormatVersion = 2;
/// Far enough apart that one bad flash page or stray write does not take both.
inline constexpr std::array<Address, 2> kSuperblockAddresses{Address{0}, Address{64}};
inline constexpr std::uint64_t kMinStoreBlocks = number(kSuperblockAddresses[1]) + 1;
inline constexpr std::size_t kSuperblockSize = 512;
inline constexpr std::size_t kMaxWalRuns = 24;
inline constexpr std::uint64_t kMaxRingBlocks = 256;

/// Adjacent blocks whose first `bytes` have this checksum.
struct BlobRef {
  Address address = Address::none;
  std::uint32_t bytes = 0;
  std::uint32_t checksum = 0;

  [[nodiscard]] Run run() const { return {address, blocks_for(bytes)}; }
};

/// One state of the whole tree. Without a node, the tree is empty.
struct TreeRoot {
  NodeRef node;
  unsigned level = 1;
  std::uint64_t leaves = 0;
  std::uint64_t page_bytes = 0;
};

/// Where the WAL lies, and how much of it matters.
struct WalLayout {
  /// Counts writable opens.
  std::uint32_t epoch = 0;
  /// The position of the first run's first block. The runs follow each other without gaps.
  WalPosition base = 0;
  /// Where replay starts.
  WalPosition start = 0;
  /// Groups from here on belong to `epoch`, and those before it to earlier ones.
  WalPosition epoch_start = 0;
  /// Every group before this is durable.
  WalPosition durable = 0;
  std::vector<Run> runs;
  /// Where the commits of the group that is not sealed yet are made durable.
  Run ring;

  [[nodiscard]] WalPosition end() const;
  /// All that it holds.
  [[nodiscard]] std::uint64_t blocks() const { return end() - base + ring.blocks; }
  /// The blocks from `position`, which is below end(), to the end of its run.
  [[nodiscard]] Run locate(WalPosition position) const;
};

/// What a store has ever held, so that one that lacks it pays nothing for it.
struct Features {
  /// Bit `id % 64` for each tree that has had a record that expires.
  std::uint64_t expiring_trees = 0;
  bool has_operands = false;
  bool has_hidden_trees = false;
};

struct Superblock {
  /// A store stays at an older version until its first checkpoint.
  std::uint32_t version = kFormatVersion;
  std::uint64_t store_id = 0;
  std::uint64_t generation = 0;
  Geometry geometry;
  /// The device is at least this long, or it was cut short.
  std::uint64_t device_blocks = kMinStoreBlocks;
  TreeRoot root;
  /// The blocks that the tree uses.
  std::uint64_t tree_blocks = 0;
  BlobRef free_map;
  Run reserve;
  /// The tree holds no commit after this one,
  Sequence newest = Sequence::none;
  /// and every commit up to this one.
  Sequence complete = Sequence::none;
  WalLayout wal;
  Features features;
  /// Counts the checkpoints that have committed what the WAL does not have.
  std::uint32_t bypasses = 0;
};

/// Whether its fields agree with each other, as decoding requires.
bool is_consistent(const Superblock& superblock);
/// Fills the block, zeros included.
void encode_superblock(const Superblock& superblock, std::span<char> block);
/// Fails with not_a_store, unsupported_format or corruption.
Result<Superblock> decode_superblock(std::string_view block);

}  // namespace deltaleaf::internal
