#include "format/page.h"

#include "base/checksum.h"

namespace deltaleaf::internal {
namespace {

std::uint16_t head_past(std::size_t prefix_size, std::string_view key) {
  return static_cast<std::uint16_t>(head_of(after(key, std::min(prefix_size, key.size()))) >> 16);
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
  if (ref_.page_blocks == 1) return ref_;

  const std::size_t shared = common_prefix(first_key_, last_key_);
  ref_.page_prefix = static_cast<std::uint16_t>(writer_.prefix_size() + shared);
  for (std::size_t i = 0; i + 1 < ref_.page_blocks; ++i) {
    // A key with that very head is looked for on both sides, so choose one that no key has.
    ref_.block_heads[i] = static_cast<std::uint16_t>(
        std::min(head_past(shared, edges_[i].before) + 1, +head_past(shared, edges_[i].after)));
  }
  return ref_;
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
  const std::uint16_t head = head_past(ref.page_prefix, key);
  PageBlocks blocks;
  for (std::size_t i = 0; i + 1 < ref.page_blocks; ++i) {
    if (ref.block_heads[i] < head) ++blocks.first;
    if (ref.block_heads[i] <= head) ++blocks.last;
  }
  return blocks;
}

}  // namespace deltaleaf::internal
