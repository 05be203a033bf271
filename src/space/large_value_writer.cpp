#include "space/large_value_writer.h"

#include <algorithm>

#include "base/checksum.h"
#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

// Past this size, the headers of pieces that do not shrink add next to nothing.
constexpr std::size_t kJudgedByFirstPart = kMiB;

std::size_t most_bytes(Compression codec, std::size_t size) {
  return size +
         (codec == Compression::none ? 0 : divide_up(size, kLargeValuePart) * kPieceHeaderSize);
}

}  // namespace

std::uint64_t extend_value_checksum(std::uint64_t checksum, std::string_view parts) {
  for (std::size_t offset = 0; offset < parts.size(); offset += kLargeValuePart) {
    checksum = checksum64(parts.substr(offset, kLargeValuePart), checksum);
  }
  return checksum;
}

// With a codec, a write leaves less than a block behind, and a piece must fit after that.
LargeValueWriter::LargeValueWriter(const LargeValueTarget& target, std::size_t size)
    : target_(target),
      size_(size),
      codec_(target.codec),
      buffer_(Buffer::of_blocks(
          target.pool,
          blocks_for(std::min(most_bytes(codec_, size),
                              round_up(target.pool.plan().transfer, kLargeValuePart) +
                                  (codec_ == Compression::none ? 0 : 2 * kBlockSize))))) {}

LargeValueWriter::~LargeValueWriter() {
  // If it fails, it has halted the store.
  static_cast<void>(catch_bad_alloc([&] { return target_.space.discard(claimed_), Status{}; }));
}

Status LargeValueWriter::add(std::string_view parts) {
  checksum_ = extend_value_checksum(checksum_, parts);
  for (std::size_t offset = 0; offset < parts.size(); offset += kLargeValuePart) {
    const std::string_view part = parts.substr(offset, kLargeValuePart);
    if (buffered_ + most_bytes(codec_, part.size()) > buffer_.size()) {
      DELTALEAF_TRY(claim(blocks_for(buffered_ + most_bytes(codec_, size_ - taken_))));
      DELTALEAF_TRY(write_whole_blocks());
    }
    add_part(part);
    taken_ += part.size();
  }
  return {};
}

void LargeValueWriter::add_part(std::string_view part) {
  char* const to = buffer_.data() + buffered_;
  if (codec_ != Compression::none) {
    const auto stored = static_cast<std::size_t>(store_piece(codec_, part, to) - to);
    const bool pays = part.size() == size_ ? blocks_for(stored) < blocks_for(size_)
                                           : stored < part.size() || size_ > kJudgedByFirstPart;
    if (taken_ != 0 || pays) {
      buffered_ += stored;
      return;
    }
    codec_ = Compression::none;
  }
  copy_bytes(to, part);
  buffered_ += part.size();
}

Status LargeValueWriter::claim(std::uint64_t blocks) {
  if (!claimed_.empty()) return {};
  const Result<Address> start = target_.is_new_data ? target_.space.allocate_beyond_headroom(blocks)
                                                    : target_.space.allocate(blocks);
  if (start) claimed_ = {*start, blocks};
  return start.status();
}

Status LargeValueWriter::write_whole_blocks() {
  const std::size_t bytes = buffered_ - buffered_ % kBlockSize;
  DELTALEAF_TRY(target_.disk.write(claimed_.start + blocks_written_, buffer_.span().first(bytes),
                                   Content::large_value));
  blocks_written_ += bytes / kBlockSize;
  buffered_ -= bytes;
  std::memmove(buffer_.data(), buffer_.data() + bytes, buffered_);
  return {};
}

Result<LargeValueRef> LargeValueWriter::finish() {
  const std::size_t padded = round_up(buffered_, kBlockSize);
  std::fill(buffer_.data() + std::exchange(buffered_, padded), buffer_.data() + padded, 0);
  DELTALEAF_TRY(claim(padded / kBlockSize));
  DELTALEAF_TRY(write_whole_blocks());
  const Run used{claimed_.start, blocks_written_};
  claimed_ = {used.end(), claimed_.blocks - used.blocks};
  return LargeValueRef{LargeValueRef::place_of(used, codec_), static_cast<std::uint32_t>(size_),
                       static_cast<std::uint32_t>(checksum_)};
}

}  // namespace deltaleaf::internal
