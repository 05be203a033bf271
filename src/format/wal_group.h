#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/bytes.h"
#include "base/types.h"

namespace deltaleaf::internal {

/// Counts the blocks of a store's WAL, from its creation on. Space is reused; positions are not.
using WalPosition = std::uint64_t;

inline constexpr std::size_t kWalHeaderSize = 32;
/// The most that one commit may hold, whatever the budget.
inline constexpr std::size_t kMaxCommitSize = 256 * kMiB;

/// Seeds a group's checksums, so that it is valid only in its own store and place.
struct WalPlace {
  std::uint64_t store_id = 0;
  WalPosition position = 0;
};

/// A block of the ring is a group of its own, in a place that no position reaches. Its body starts
/// with the position that its commits will have in the WAL.
inline WalPlace ring_place(std::uint64_t store_id, std::uint64_t index) {
  return {store_id, (WalPosition{1} << 63) + index};
}
inline constexpr std::size_t kRingHeaderSize = kWalHeaderSize + sizeof(WalPosition);

/// A group is this header, whole commits with consecutive sequences, and zeros to a block's end.
struct WalHeader {
  std::uint32_t body_size = 0;
  std::uint32_t epoch = 0;
  /// When the group was sealed, all groups were durable but for those in this many blocks before.
  /// In the ring it is 1 if anything before the block was not durable.
  std::uint32_t blocks_in_doubt = 0;
  Sequence first = Sequence::none;
  std::uint64_t body_checksum = 0;
  /// The body is pieces, which hold the commits.
  bool is_packed = false;

  [[nodiscard]] std::uint64_t blocks() const { return blocks_for(kWalHeaderSize + body_size); }
};

/// `group` has header.blocks() blocks and holds the body. Adds the header and the zeros.
void seal_wal_group(std::span<char> group, WalHeader header, const WalPlace& place);
std::optional<WalHeader> decode_wal_header(std::string_view block, const WalPlace& place);
/// The body of a group of header.blocks() blocks, if it passes its checksum.
std::optional<std::string_view> open_wal_body(std::string_view group, const WalHeader& header,
                                              const WalPlace& place);

inline std::size_t wal_commit_size(std::string_view changes) {
  return varint_size(changes.size()) + changes.size();
}
inline char* store_wal_commit(char* to, std::string_view changes) {
  return copy_bytes(store_varint(to, changes.size()), changes);
}
inline std::string_view read_wal_commit(ByteReader& body) { return body.bytes(body.varint()); }

}  // namespace deltaleaf::internal
