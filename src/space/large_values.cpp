#include "space/large_values.h"

#include <algorithm>
#include <new>

#include "base/checksum.h"
#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

// The checksum of each piece seeds that of the next, so a value can be checked as it streams by.
constexpr std::size_t kChecksumPiece = 16 * kKiB;

std::uint64_t extend_checksum(std::uint64_t checksum, std::string_view bytes) {
  for (std::size_t offset = 0; offset < bytes.size(); offset += kChecksumPiece) {
    checksum = checksum64(bytes.substr(offset, kChecksumPiece), checksum);
  }
  return checksum;
}

Buffer transfer_buffer(Pool& pool, std::size_t value_size) {
  const std::size_t most = round_up(pool.plan().transfer, kChecksumPiece);
  return Buffer::of_blocks(pool, blocks_for(std::min(value_size, most)));
}

Status check_place(const Disk& disk, const LargeValueRef& ref) {
  if (number(ref.run().end()) <= disk.block_count()) return {};
  return damage("large value", ref.address, "lies past the end: the store was cut short");
}

// Calls use(offset, blocks, bytes) for each piece, and fails at the end if the checksum does.
template <class Use>
Status stream(Disk& disk, Pool& pool, const LargeValueRef& ref, Use use) {
  const Buffer buffer = transfer_buffer(pool, ref.size);
  std::uint64_t checksum = 0;
  for (std::size_t offset = 0; offset < ref.size; offset += buffer.size()) {
    const std::size_t size = std::min(buffer.size(), ref.size - offset);
    const std::span<char> blocks = buffer.span().first(round_up(size, kBlockSize));
    DELTALEAF_TRY(disk.read(ref.address + offset / kBlockSize, blocks));
    checksum = extend_checksum(checksum, {blocks.data(), size});
    DELTALEAF_TRY(use(offset, blocks, size));
  }
  if (static_cast<std::uint32_t>(checksum) == ref.checksum) return {};
  return damage("large value", ref.address, "fails its checksum");
}

Status write_piece(Disk& disk, Address address, std::span<char> blocks, std::size_t size) {
  std::fill(blocks.data() + size, blocks.data() + blocks.size(), 0);
  return disk.write(address, blocks, Content::large_value);
}

}  // namespace

Result<LargeValueRef> write_large_value(Disk& disk, Space& space, Pool& pool,
                                        std::string_view value) {
  const Result<Address> address = space.allocate_beyond_headroom(blocks_for(value.size()));
  DELTALEAF_TRY(address);
  Result<LargeValueRef> ref =
      catch_bad_alloc([&] { return write_large_value_at(disk, pool, *address, value); });
  if (!ref) space.discard({*address, blocks_for(value.size())});
  return ref;
}

Result<LargeValueRef> write_large_value_at(Disk& disk, Pool& pool, Address address,
                                           std::string_view value) {
  const LargeValueRef ref{address, static_cast<std::uint32_t>(value.size()),
                          static_cast<std::uint32_t>(extend_checksum(0, value))};
  const Buffer buffer = transfer_buffer(pool, value.size());
  for (std::size_t offset = 0; offset < value.size(); offset += buffer.size()) {
    const std::string_view piece = value.substr(offset, buffer.size());
    copy_bytes(buffer.data(), piece);
    DELTALEAF_TRY(write_piece(disk, ref.address + offset / kBlockSize,
                              buffer.span().first(round_up(piece.size(), kBlockSize)),
                              piece.size()));
  }
  return ref;
}

Status read_large_value(Disk& disk, Pool& pool, const LargeValueRef& ref, std::string& value) {
  DELTALEAF_TRY(check_place(disk, ref));
  value.clear();
  try {
    value.reserve(ref.size);
  } catch (const std::bad_alloc&) {
    return Error(ErrorCode::out_of_memory,
                 "no memory for a value of " + std::to_string(ref.size) + " bytes");
  }
  Status read = stream(disk, pool, ref, [&](std::size_t, std::span<char> blocks, std::size_t size) {
    value.append(blocks.data(), size);
    return Status{};
  });
  if (!read) value.clear();
  return read;
}

Status check_large_value(Disk& disk, Pool& pool, const LargeValueRef& ref) {
  return stream(disk, pool, ref, [](auto...) { return Status{}; });
}

Result<LargeValueRef> copy_large_value(Disk& from, const LargeValueRef& ref, Disk& to, Space& space,
                                       Pool& pool) {
  DELTALEAF_TRY(check_place(from, ref));
  const Result<Address> address = space.allocate(ref.run().blocks);
  DELTALEAF_TRY(address);
  const LargeValueRef copy{*address, ref.size, ref.checksum};
  const Status copied =
      stream(from, pool, ref, [&](std::size_t offset, std::span<char> blocks, std::size_t size) {
        return write_piece(to, copy.address + offset / kBlockSize, blocks, size);
      });
  if (copied) return copy;
  space.discard(copy.run());
  return copied;
}

}  // namespace deltaleaf::internal
