#include "format/extent.h"

#include "base/checksum.h"
#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

// Keeps the last record for `key`, by tracking how much of it the previous key matched.
bool find_last(std::string_view records, std::string_view key, bool sorted,
               std::optional<Record>& found) {
  RecordReader reader(records);
  std::size_t matched = 0;
  for (CodedRecord record; reader.next(record);) {
    if (record.shared > matched) continue;
    const std::string_view wanted = after(key, record.shared);
    const std::size_t same = common_prefix(record.rest, wanted);
    matched = record.shared + same;
    if (matched == key.size() && same == record.rest.size()) {
      found = Record{key, record.value, record.kind};
      if (sorted) break;
    } else if (sorted && compare(after(record.rest, same), after(wanted, same)) > 0) {
      break;
    }
  }
  return reader.ok();
}

}  // namespace

Result<ExtentImage> open_extent(std::string_view bytes, const LeafRef& ref,
                                const Geometry& geometry) {
  assert(bytes.size() >= ref.blocks_in_use(geometry) * kBlockSize);
  ExtentImage image{
      .address = ref.extent, .page = bytes.substr(0, ref.page_bytes), .log_blocks = ref.log_blocks};
  if (checksum32(image.page) != ref.page_checksum) {
    return damage("page", ref.extent, "fails its checksum");
  }
  std::size_t length = ref.open_bytes;
  std::uint32_t checksum = ref.open_checksum;
  for (std::size_t i = ref.log_blocks; i-- > 0;) {
    const std::size_t link = i == 0 ? 0 : kLogLinkSize;
    const std::string_view block =
        bytes.substr(geometry.page_size + i * kBlockSize, kBlockSize).substr(0, length);
    if (length < link || length > kBlockSize || checksum32(block) != checksum) {
      return damage("log block", ref.log_block(geometry, i), "fails its checksum");
    }
    image.log[i] = after(block, link);
    if (link != 0) {
      length = load<std::uint16_t>(block.data());
      checksum = load<std::uint32_t>(block.data() + sizeof(std::uint16_t));
    }
  }
  return image;
}

Result<std::optional<Record>> find_in_extent(const ExtentImage& image, std::string_view key) {
  std::optional<Record> found;
  bool ok = true;
  for (std::size_t i = image.log_blocks; ok && !found && i-- > 0;) {
    ok = find_last(image.log[i], key, false, found);
  }
  if (ok && !found) ok = find_last(image.page, key, true, found);
  if (!ok) return damage("extent", image.address, "holds a malformed record");
  return found;
}

Status check_open_block(std::string_view block, const LeafRef& ref, const Geometry& geometry) {
  if (checksum32(block.substr(0, ref.open_bytes)) == ref.open_checksum) return {};
  return damage("log block", ref.log_block(geometry, ref.log_blocks - 1U), "fails its checksum");
}

LogAppender::LogAppender(const LeafRef& ref, std::span<char> blocks, bool continue_open,
                         std::string_view prefix)
    : ref_(ref), writer_(prefix), block_(blocks.data()), end_(block_ + ref.open_bytes) {
  if (!continue_open) start_block();
}

void LogAppender::start_block() {
  end_ = block_;
  if (ref_.log_blocks++ != 0) end_ = store(store(end_, ref_.open_bytes), ref_.open_checksum);
  writer_.restart();
}

void LogAppender::add(const Record& delta) {
  if (static_cast<std::size_t>(end_ - block_) + writer_.size(delta) > kBlockSize) {
    finish();
    block_ += kBlockSize;
    start_block();
  }
  end_ = writer_.write(end_, delta);
  if (delta.kind == Kind::remove) ++ref_.log_removes;
  if (delta.kind == Kind::put_large) ref_.may_own_large_values = true;
  ref_.weight += static_cast<std::uint16_t>(writer_.prefix_size() + delta.weight());
}

LeafRef LogAppender::finish() {
  ref_.open_bytes = static_cast<std::uint16_t>(end_ - block_);
  ref_.open_checksum = checksum32({block_, ref_.open_bytes});
  std::memset(end_, 0, kBlockSize - ref_.open_bytes);
  return ref_;
}

}  // namespace deltaleaf::internal
