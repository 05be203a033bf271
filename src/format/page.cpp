#include "format/page.h"

#include "base/checksum.h"

namespace deltaleaf::internal {
namespace {

std::uint64_t head_past(std::size_t prefix_size, std::size_t head_size, std::string_view key) {
  return head_of(after(key, std::min(prefix_size, key.size()))) >>
         8 * (kMaxBlockHeadSize - head_size);
}

std::string_view records_of(const char* block) {
  return {block + kPageHeaderSize, load<std::uint16_t>(block)};
}

}  // namespace

// Only if the record then fits, so that no block is left empty.
bool PageWriter::make_room(const Record& record, std::size_t weight) {
  if (!frame_.is_full_enough()) {
    const std::size_t size = writer_.size(record);
    if (size > kBlockSize || share_ + share_of_(size, weight) > page_.size()) return false;
    frame_.capacity += kBlockSize;
    return true;
  }
  RecordWriter restarted = writer_;
  restarted.restart();
  const std::size_t size = restarted.size(record);
  const std::size_t skipped = frame_.unused() + kPageHeaderSize;
  if (kPageHeaderSize + size > kBlockSize ||
      share_ + skipped + share_of_(size, weight) > page_.size()) {
    return false;
  }
  end_frame();
  edges_[ref_.page_blocks - 1U] = {last_key_, record.key};
  frame_start_ += frame_.capacity;
  frame_ = {};
  share_ += skipped;
  writer_ = restarted;
  return true;
}

void PageWriter::end_frame() {
  const auto length = static_cast<std::uint16_t>(frame_.bytes - kPageHeaderSize);
  store(frame_start_, length);
  std::fill_n(frame_start_ + frame_.bytes, frame_.unused(), 0);
  ref_.page_bytes += length;
  const std::size_t blocks = frame_.capacity / kBlockSize;
  ref_.continued_blocks |=
      static_cast<std::uint8_t>(((1U << (blocks - 1)) - 1) << ref_.page_blocks);
  ref_.page_blocks += static_cast<std::uint8_t>(blocks);
}

LeafRef PageWriter::finish(Address extent) {
  end_frame();
  ref_.extent = extent;
  account_.settle_page(ref_);
  std::array<std::uint32_t, kMaxPageBlocks> checksums{};
  for (std::size_t i = 0; i < ref_.page_blocks; i += ref_.frame_blocks(i)) {
    checksums[i] = checksum32(records_of(&page_[i * kBlockSize]), i);
  }
  ref_.page_checksum = checksum32(bytes_of(checksums));
  for (std::size_t i = 0; i < ref_.page_blocks; i += ref_.frame_blocks(i)) {
    store(&page_[i * kBlockSize + sizeof(std::uint16_t)], checksums[i] ^ ref_.page_checksum);
  }
  choose_block_heads(ref_, writer_.prefix().size(), first_key_, last_key_,
                     std::span(edges_).first(ref_.page_blocks - 1U));
  return ref_;
}

// A key with a frame's very head is looked for on both sides, so each should be one that no key
// has. Text needs longer heads for that than numbers do.
void choose_block_heads(LeafRef& ref, std::size_t prefix_size, std::string_view first_key,
                        std::string_view last_key, std::span<const FrameEdge> edges) {
  if (edges.empty()) return;
  const std::size_t shared = common_prefix(first_key, last_key);
  std::size_t size = 1;
  const auto head = [&](std::string_view key) { return head_past(shared, size, key); };
  const auto is_sharp = [&](const FrameEdge& edge) {
    return head(edge.before) + 1 < head(edge.after) || edge.after.size() <= shared + size;
  };
  while (size < kMaxBlockHeadSize && !std::ranges::all_of(edges, is_sharp)) ++size;

  ref.page_prefix = static_cast<std::uint16_t>(prefix_size + shared);
  ref.head_size = static_cast<std::uint8_t>(size);
  for (std::size_t i = 0; i < edges.size(); ++i) {
    if (!ref.starts_frame(i + 1)) continue;
    ref.block_heads[i] =
        static_cast<std::uint32_t>(std::min(head(edges[i].before) + 1, head(edges[i].after)));
  }
}

std::optional<std::string_view> open_page_frame(std::string_view frame, std::size_t index,
                                                const LeafRef& ref) {
  const std::string_view records = records_of(frame.data());
  const auto seal = load<std::uint32_t>(frame.data() + sizeof(std::uint16_t));
  if (records.empty() || kPageHeaderSize + records.size() > frame.size() ||
      checksum32(records, index) != (seal ^ ref.page_checksum)) {
    return std::nullopt;
  }
  return records;
}

PageBlocks blocks_with_key(const LeafRef& ref, std::string_view key) {
  const std::size_t places = ref.frame_places();
  if (places == 1) return {};
  const std::uint64_t head = head_past(ref.page_prefix, ref.head_size, key);
  PageBlocks blocks;
  for (std::size_t i = ref.frame_blocks(0); i < places; i += ref.frame_blocks(i)) {
    if (ref.block_heads[i - 1] < head) blocks.first = i;
    if (ref.block_heads[i - 1] <= head) blocks.last = i;
  }
  blocks.last += ref.frame_blocks(blocks.last) - 1;
  return blocks;
}

}  // namespace deltaleaf::internal
