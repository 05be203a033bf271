#include "format/packed_page.h"

#include "base/checksum.h"

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kSealSize = sizeof(std::uint32_t);
static_assert(kSealSize + kPieceHeaderSize == kPackedFrameOverhead);

}  // namespace

std::size_t PackedPageWriter::pack_frame(std::string_view plain) {
  assert(plain.size() <= scratch_.size() &&
         bytes() + kPackedFrameOverhead + plain.size() <= page_.size());
  const char* end = store_piece(ref_.compression, plain, &page_[bytes() + kSealSize]);
  tried_plain_ = plain.size();
  return tried_end_ = static_cast<std::size_t>(end - page_.data());
}

void PackedPageWriter::end_frame(std::string_view first_key, std::string_view last_key) {
  if (shape_.frames == 0) {
    first_key_ = first_key;
  } else {
    edges_[shape_.frames - 1U] = {last_key_, first_key};
  }
  last_key_ = last_key;
  shape_.frame_ends[shape_.frames++] = static_cast<std::uint16_t>(tried_end_);
  ref_.page_bytes += static_cast<std::uint16_t>(tried_plain_);
}

LeafRef PackedPageWriter::finish(std::size_t log_room) {
  shape_.log_room = static_cast<std::uint8_t>(log_room);
  ref_.set_packed(shape_);
  account_.settle_page(ref_);
  std::array<std::uint32_t, kMaxPackedFrames> checksums{};
  for (std::size_t i = 0; i < frames(); ++i) {
    checksums[i] = checksum32(
        {page_.data() + shape_.frame_start(i) + kSealSize, page_.data() + shape_.frame_ends[i]}, i);
  }
  ref_.page_checksum = checksum32(bytes_of(checksums));
  for (std::size_t i = 0; i < frames(); ++i) {
    store(&page_[shape_.frame_start(i)], checksums[i] ^ ref_.page_checksum);
  }
  std::fill(page_.data() + bytes(), page_.data() + ref_.page_blocks * kBlockSize, 0);
  choose_block_heads(ref_, 0, first_key_, last_key_, std::span(edges_).first(frames() - 1));
  return ref_;
}

std::optional<std::string_view> open_packed_frame(std::string_view frame, std::size_t index,
                                                  const LeafRef& ref) {
  const std::string_view piece = after(frame, kSealSize);
  if (checksum32(piece, index) != (load<std::uint32_t>(frame.data()) ^ ref.page_checksum)) {
    return std::nullopt;
  }
  return piece;
}

}  // namespace deltaleaf::internal
