#include "format/wal_group.h"

#include <array>

#include "base/checksum.h"

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kCheckedOffset = sizeof(std::uint32_t);
constexpr std::uint32_t kPackedBodyFlag = std::uint32_t{1} << 31;

std::uint64_t seed_of(const WalPlace& place) {
  return checksum64(bytes_of(place.position), place.store_id);
}

std::uint32_t header_checksum(const char* header, const WalPlace& place) {
  return checksum32({header + kCheckedOffset, kWalHeaderSize - kCheckedOffset}, seed_of(place));
}

// The body's checksum is the longer one, so the epoch and sequence seed it too.
std::uint64_t body_checksum(std::string_view body, const WalHeader& header, const WalPlace& place) {
  const std::array<std::uint64_t, 2> identity{header.epoch, number(header.first)};
  return checksum64(body, checksum64(bytes_of(identity), seed_of(place)));
}

}  // namespace

void seal_wal_group(std::span<char> group, WalHeader header, const WalPlace& place) {
  char* const body = group.data() + kWalHeaderSize;
  char* to =
      store(group.data() + kCheckedOffset, body_checksum({body, header.body_size}, header, place));
  to = store(store(to, header.body_size | (header.is_packed ? kPackedBodyFlag : 0)), header.epoch);
  store(store(to, header.first), header.blocks_in_doubt);
  store(group.data(), header_checksum(group.data(), place));
  std::fill(body + header.body_size, group.data() + group.size(), 0);
}

std::optional<WalHeader> decode_wal_header(std::string_view block, const WalPlace& place) {
  ByteReader in(block);
  const auto checksum = in.fixed<std::uint32_t>();
  WalHeader header;
  header.body_checksum = in.fixed<std::uint64_t>();
  const auto flagged = in.fixed<std::uint32_t>();
  header.body_size = flagged % kPackedBodyFlag;
  header.is_packed = flagged >= kPackedBodyFlag;
  header.epoch = in.fixed<std::uint32_t>();
  header.first = in.fixed<Sequence>();
  header.blocks_in_doubt = in.fixed<std::uint32_t>();
  if (!in.ok() || header.body_size == 0 || header.body_size > 2 * kMaxCommitSize ||
      header.blocks_in_doubt > place.position || checksum != header_checksum(block.data(), place)) {
    return std::nullopt;
  }
  return header;
}

std::optional<std::string_view> open_wal_body(std::string_view group, const WalHeader& header,
                                              const WalPlace& place) {
  if (group.size() < kWalHeaderSize + header.body_size) return std::nullopt;
  const std::string_view body = group.substr(kWalHeaderSize, header.body_size);
  if (body_checksum(body, header, place) != header.body_checksum) return std::nullopt;
  return body;
}

}  // namespace deltaleaf::internal
