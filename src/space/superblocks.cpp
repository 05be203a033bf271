#include "space/superblocks.h"

#include "base/bytes.h"
#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

// File systems, RAID sets and partition tables all leave their marks this close to an end.
constexpr std::uint64_t kBlocksCheckedAtEachEnd = kMiB / kBlockSize;
constexpr std::uint64_t kBlocksPerRead = 16;

Result<bool> is_blank(Disk& disk, Pool& pool) {
  const Buffer buffer = Buffer::of_blocks(pool, kBlocksPerRead);
  const std::uint64_t size = disk.block_count();
  for (std::uint64_t block = 0; block < size;) {
    if (block == kBlocksCheckedAtEachEnd) block = std::max(block, size - kBlocksCheckedAtEachEnd);
    const std::uint64_t count = std::min(kBlocksPerRead, size - block);
    const std::span<char> bytes = buffer.span().first(count * kBlockSize);
    DELTALEAF_TRY(disk.read(Address{block}, bytes));
    if (!all_zero(view_of(bytes))) return false;
    block += count;
  }
  return true;
}

Status write_both_copies(Disk& disk, Pool& pool, const Superblock& superblock) {
  DELTALEAF_TRY(disk.flush());
  const Buffer block = Buffer::of_blocks(pool, 1);
  encode_superblock(superblock, block.span());
  // Damage that passed its checksums must not become a store that no longer opens.
  if (!is_consistent(superblock)) {
    return Error(ErrorCode::corruption, "the tree and the free map disagree; run verify");
  }
  const std::array requests{write_of(kSuperblockAddresses[0], block.span()),
                            write_of(kSuperblockAddresses[1], block.span())};
  DELTALEAF_TRY(disk.write(requests));
  disk.count(Content::metadata, requests.size() * kBlockSize);
  return disk.flush();
}

}  // namespace

std::vector<Result<Superblock>> read_superblock_copies(Disk& disk, Pool& pool) {
  const Buffer block = Buffer::of_blocks(pool, 1);
  std::vector<Result<Superblock>> copies;
  for (const Address address : kSuperblockAddresses) {
    if (number(address) >= disk.block_count()) {
      copies.emplace_back(Status(Error(ErrorCode::not_a_store, "lies past the end")));
    } else if (Status read = disk.read(address, block.span()); !read) {
      copies.emplace_back(std::move(read));
    } else {
      copies.push_back(decode_superblock(view_of(block.span())));
    }
  }
  return copies;
}

Result<std::optional<Superblock>> find_superblock(Disk& disk, Pool& pool) {
  std::optional<Superblock> newest;
  Status worst;
  for (const Result<Superblock>& copy : read_superblock_copies(disk, pool)) {
    if (copy) {
      if (!newest || copy->generation > newest->generation) newest = *copy;
    } else if (copy.error().code() == ErrorCode::unsupported_format) {
      return copy.status();
    } else if (copy.error().code() != ErrorCode::not_a_store &&
               !failed_with(worst, ErrorCode::io)) {
      worst = copy.status();
    }
  }
  if (newest) return newest;
  if (failed_with(worst, ErrorCode::corruption)) {
    return Error(ErrorCode::corruption, "both superblocks are damaged; restore a backup");
  }
  DELTALEAF_TRY(worst);
  const Result<bool> blank = is_blank(disk, pool);
  DELTALEAF_TRY(blank);
  if (*blank) return newest;
  return Error(ErrorCode::not_a_store, "it holds data that is not a deltaleaf store");
}

Status write_superblock(Disk& disk, Pool& pool, const Superblock& superblock) {
  // The caller has to halt the store if this fails, which a moment without memory is not worth.
  const auto write = [&] { return write_both_copies(disk, pool, superblock); };
  const Status written = catch_bad_alloc(write);
  return failed_with(written, ErrorCode::out_of_memory) ? catch_bad_alloc(write) : written;
}

}  // namespace deltaleaf::internal
