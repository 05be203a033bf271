#include "backup/log_growth.h"

#include "base/checksum.h"
#include "base/errors.h"
#include "format/extent.h"

namespace deltaleaf::internal {

Result<bool> read_log_growth(const Storage& storage, const LeafRef& leaf, const LeafMark& old,
                             const std::function<void(const Record&)>& visit) {
  if (leaf.log_blocks == 0 || leaf.log_blocks < old.log_blocks) return false;
  // The block that was open may have been appended to.
  const std::size_t first = old.log_blocks == 0 ? 0 : old.log_blocks - 1U;
  std::vector<std::string_view> blocks(leaf.log_blocks - first);
  const std::size_t decoded_size = leaf.is_packed() ? leaf.weight : 0;
  storage.cache.make_room((blocks.size() + 1) * kBlockSize + decoded_size);
  const Buffer buffer = Buffer::of_blocks(storage.pool, blocks.size());
  DELTALEAF_TRY(storage.disk.read(leaf.log_block(first), buffer.span()));

  // Each block vouches for the one before, so the old checksum covers all that is not read.
  std::size_t length = leaf.open_bytes;
  std::uint32_t checksum = leaf.open_checksum;
  for (std::size_t i = blocks.size(); i-- > 0;) {
    const std::string_view block = view_of(buffer.span()).substr(i * kBlockSize, length);
    const std::size_t link = first + i == 0 ? 0 : kLogLinkSize;
    if (length < link || length > kBlockSize || checksum32(block) != checksum) return false;
    const std::size_t known = i == 0 && old.log_blocks != 0 ? old.open_bytes : 0;
    if (known > length || (known != 0 && checksum32(block.substr(0, known)) != old.open_checksum)) {
      return false;
    }
    blocks[i] = after(block, std::max(known, link));
    ByteReader before(block);
    length = before.fixed<std::uint16_t>();
    checksum = before.fixed<std::uint32_t>();
  }

  const Buffer decoded = decoded_size != 0 ? Buffer(storage.pool, decoded_size) : Buffer();
  for (const std::string_view block : blocks) {
    std::span<char> room = decoded.span();
    const std::optional<std::string_view> records =
        leaf.is_packed() ? open_pieces(leaf.compression, block, room) : block;
    if (!records) return false;
    KeyedRecordReader reader(*records);
    for (Record delta; reader.next(delta);) visit(delta);
    if (!reader.ok()) return false;
  }
  return true;
}

}  // namespace deltaleaf::internal
