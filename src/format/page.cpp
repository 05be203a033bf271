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
bool PageWriter::start_block(const Record& first, std::size_t weight) {
  RecordWriter restarted = writer_;
  restarted.restart();
  const std::size_t size = restarted.size(first);
  const std::size_t skipped =
      static_cast<std::size_t>(block_ + kBlockSize - end_) + kPageHeaderSize;
  if (kPageHeaderSize + size > kBlockSize ||
      share_ + skipped + share_of_(size, weight) > page_.size()) {
    return false;
  }
  edges_[ref_.page_blocks] = {last_key_, first.key};
  end_block();
  block_ += kBlockSize;
  end_ = block_ + kPageHeaderSize;
  share_ += skipped;
  writer_ = restarted;
  return true;
}

void PageWriter::end_block() {
  const auto length = static_cast<std::uint16_t>(end_ - block_ - std::ptrdiff_t{kPageHeaderSize});
  store(block_, length);
  std::fill(end_, block_ + kBlockSize, 0);
  ref_.page_bytes += length;
  ++ref_.page_blocks;
}

LeafRef PageWriter::finish(Address extent) {
  end_block();
  ref_.extent = extent;
  std::array<std::uint32_t, kMaxPageBlocks> checksums{};
  for (std::size_t i = 0; i < ref_.page_blocks; ++i) {
    checksums[i] = checksum32(records_of(&page_[i * kBlockSize]), i);
  }
  ref_.page_checksum = checksum32(bytes_of(checksums));
  for (std::size_t i = 0; i < ref_.page_blocks; ++i) {
    store(&page_[i * kBlockSize + sizeof(std::uint16_t)], checksums[i] ^ ref_.page_checksum);
  }
  if (ref_.page_blocks > 1) choose_block_heads();
  return ref_;
}

// A key with a block's very head is looked for on both sides, so each should be one that no key
// has. Text needs longer heads for that than numbers do.
void PageWriter::choose_block_heads() {
  const std::span edges = std::span(edges_).first(ref_.page_blocks - 1U);
  const std::size_t shared = common_prefix(first_key_, last_key_);
  std::size_t size = 1;
  const auto head = [&](std::string_view key) { return head_past(shared, size, key); };
  const auto is_sharp = [&](const Edge& edge) {
    return head(edge.before) + 1 < head(edge.after) || edge.after.size() <= shared + size;
  };
  while (size < kMaxBlockHeadSize && !std::ranges::all_of(edges, is_sharp)) ++size;

  ref_.page_prefix = static_cast<std::uint16_t>(writer_.prefix().size() + shared);
  ref_.head_size = static_cast<std::uint8_t>(size);
  for (std::size_t i = 0; i < edges.size(); ++i) {
    ref_.block_heads[i] =
        static_cast<std::uint32_t>(std::min(head(edges[i].before) + 1, head(edges[i].after)));
  }
}

std::optional<std::string_view> open_page_block(std::string_view block, std::size_t index,
                                                const LeafRef& ref) {
  const std::string_view records = records_of(block.data());
  const auto seal = load<std::uint32_t>(block.data() + sizeof(std::uint16_t));
  if (records.empty() || kPageHeaderSize + records.size() > kBlockSize ||
      checksum32(records, index) != (seal ^ ref.page_checksum)) {
    return std::nullopt;
  }
  return records;
}

PageBlocks blocks_with_key(const LeafRef& ref, std::string_view key) {
  if (ref.page_blocks == 1) return {};
  const std::uint64_t head = head_past(ref.page_prefix, ref.head_size, key);
  PageBlocks blocks;
  for (std::size_t i = 0; i + 1 < ref.page_blocks; ++i) {
    if (ref.block_heads[i] < head) ++blocks.first;
    if (ref.block_heads[i] <= head) ++blocks.last;
  }
  return blocks;
}

}  // namespace deltaleaf::internal
