#include "format/extent.h"

#include "base/checksum.h"
#include "base/errors.h"
#include "format/packed_page.h"

namespace deltaleaf::internal {
namespace {

// Visits the records for `key`, by tracking how much of it the previous key matched.
template <class Visit>
bool find_all(std::string_view records, std::string_view key, bool sorted, Visit visit) {
  RecordReader reader(records);
  std::size_t matched = 0;
  for (CodedRecord record; reader.next(record);) {
    if (record.shared > matched) continue;
    const std::string_view wanted = after(key, record.shared);
    const std::size_t same = common_prefix(record.rest, wanted);
    matched = record.shared + same;
    if (matched == key.size() && same == record.rest.size()) {
      visit(Record{key, record.value, record.kind});
      if (sorted) break;
    } else if (sorted && compare(after(record.rest, same), after(wanted, same)) > 0) {
      break;
    }
  }
  return reader.ok();
}

Status open_page(std::string_view bytes, const ExtentPart& part, ExtentImage& image) {
  const LeafRef& ref = part.leaf;
  image.page_blocks = part.end - part.first - image.log_blocks;
  for (std::size_t i = 0, blocks = 0; i < image.page_blocks; i += blocks) {
    blocks = ref.frame_blocks(part.first + i);
    const auto records =
        open_page_frame(bytes.substr(i * kBlockSize, blocks * kBlockSize), part.first + i, ref);
    if (!records) return damage("page", ref.extent, "fails its checksum");
    image.blocks[i] = *records;
  }
  return {};
}

Status open_packed_page(std::string_view bytes, const ExtentPart& part, ExtentImage& image) {
  const PackedLeaf shape = part.leaf.packed();
  for (std::size_t i = part.first_frame; i < part.end_frame; ++i) {
    const std::size_t start = shape.frame_start(i);
    const auto piece = open_packed_frame(
        bytes.substr(start - part.first * kBlockSize, shape.frame_ends[i] - start), i, part.leaf);
    if (!piece) return damage("page", part.leaf.extent, "fails its checksum");
    image.blocks[image.page_blocks++] = *piece;
  }
  return {};
}

Status open_log(std::string_view log, const LeafRef& ref, ExtentImage& image) {
  std::size_t length = ref.open_bytes;
  std::uint32_t checksum = ref.open_checksum;
  for (std::size_t i = image.log_blocks; i-- > 0;) {
    const std::size_t link = i == 0 ? 0 : kLogLinkSize;
    const std::string_view block = log.substr(i * kBlockSize, length);
    if (length < link || length > kBlockSize || checksum32(block) != checksum) {
      return damage("log block", ref.log_block(i), "fails its checksum");
    }
    image.blocks[image.page_blocks + i] = after(block, link);
    if (link != 0) {
      length = load<std::uint16_t>(block.data());
      checksum = load<std::uint32_t>(block.data() + sizeof(std::uint16_t));
    }
  }
  return {};
}

}  // namespace

ExtentPart ExtentPart::of_frames(const LeafRef& leaf, std::size_t first, std::size_t end) {
  if (!leaf.is_packed()) return {leaf, first, end, first, end};
  const PackedLeaf shape = leaf.packed();
  return {leaf, shape.frame_start(first) / kBlockSize, blocks_for(shape.frame_start(end)), first,
          end};
}

ExtentPart ExtentPart::of_page_with(const LeafRef& leaf, std::string_view key) {
  const PageBlocks places = blocks_with_key(leaf, key);
  return of_frames(leaf, places.first, places.last + 1);
}

ExtentPart ExtentPart::with_key(const LeafRef& leaf, std::string_view key) {
  ExtentPart part = of_page_with(leaf, key);
  if (leaf.log_keys.may_hold(key)) part.end = leaf.blocks_in_use();
  return part;
}

Result<ExtentImage> open_extent(std::string_view bytes, const ExtentPart& part,
                                std::span<char> scratch) {
  assert(bytes.size() >= part.bytes());
  const LeafRef& ref = part.leaf;
  ExtentImage image{.address = ref.extent,
                    .log_blocks = part.end > ref.page_blocks ? ref.log_blocks : 0U};
  DELTALEAF_TRY(ref.is_packed() ? open_packed_page(bytes, part, image)
                                : open_page(bytes, part, image));
  DELTALEAF_TRY(open_log(after(bytes, part.bytes() - image.log_blocks * kBlockSize), ref, image));
  if (!ref.is_packed()) return image;
  scratch = scratch.first(std::min<std::size_t>(scratch.size(), ref.weight));
  for (std::size_t i = 0; i < image.page_blocks + image.log_blocks; ++i) {
    const auto records = open_pieces(ref.compression, image.blocks[i], scratch);
    if (!records) return damage("extent", ref.extent, "does not decompress");
    image.blocks[i] = *records;
  }
  return image;
}

std::size_t log_block_length(std::string_view log, const LeafRef& ref, std::size_t index) {
  return index + 1 == ref.log_blocks ? ref.open_bytes
                                     : load<std::uint16_t>(&log[(index + 1) * kBlockSize]);
}

Result<std::optional<Record>> find_in_extent(const ExtentImage& image, std::string_view key,
                                             StepStack& stack) {
  std::optional<Record> found;
  std::size_t block = image.page_blocks + image.log_blocks;
  while (!found && block-- > 0) {
    if (!find_all(image.blocks[block], key, block < image.page_blocks,
                  [&](const Record& record) { found = record; })) {
      return damage("extent", image.address, "holds a malformed record");
    }
  }
  if (!found || !is_open(*found)) [[likely]] {
    return found;
  }
  stack.clear();
  for (++block; !stack.is_closed() && block-- > 0;) {
    std::vector<Record> records;
    if (!find_all(image.blocks[block], key, block < image.page_blocks,
                  [&](const Record& record) { records.push_back(record); })) {
      return damage("extent", image.address, "holds a malformed record");
    }
    while (!records.empty() && stack.put_under(records.back())) records.pop_back();
  }
  return std::optional(Record{key, stack.steps(), Kind::steps});
}

Status check_lookups(const ExtentImage& image, const LeafRef& ref) {
  for (std::size_t i = 0; i < image.page_blocks; ++i) {
    KeyedRecordReader reader(image.blocks[i]);
    for (Record record; reader.next(record);) {
      if (const PageBlocks expected = blocks_with_key(ref, record.key);
          i < expected.first || i > expected.last) {
        return damage("page", ref.extent, "has a key in another block than its parent says");
      }
    }
  }
  for (const std::string_view block : image.log()) {
    KeyedRecordReader reader(block);
    for (Record record; reader.next(record);) {
      if (!ref.log_keys.may_hold(record.key)) {
        return damage("extent", ref.extent, "has a key in its log that its parent rules out");
      }
    }
  }
  return {};
}

Status check_open_block(std::string_view block, const LeafRef& ref) {
  if (checksum32(block.substr(0, ref.open_bytes)) == ref.open_checksum) return {};
  return damage("log block", ref.log_block(ref.log_blocks - 1U), "fails its checksum");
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

void LogAppender::move_on_unless_room(std::size_t bytes) {
  if (static_cast<std::size_t>(end_ - block_) + bytes <= kBlockSize) return;
  end_block();
  block_ += kBlockSize;
  start_block();
}

void LogAppender::add(const Record& delta) {
  move_on_unless_room(writer_.size(delta));
  end_ = writer_.write(end_, delta);
  count(delta);
}

void LogAppender::add_piece(std::string_view piece) {
  move_on_unless_room(piece.size());
  end_ = copy_bytes(end_, piece);
}

void LogAppender::count(const Record& delta) {
  ref_.log_keys.add(writer_.prefix(), delta.key);
  if (delta.kind == Kind::remove) ++ref_.log_removes;
  account_.add(delta, writer_.prefix().size());
  ref_.weight += static_cast<std::uint16_t>(writer_.prefix().size() + delta.weight());
}

void LogAppender::end_block() {
  ref_.open_bytes = static_cast<std::uint16_t>(end_ - block_);
  ref_.open_checksum = checksum32({block_, ref_.open_bytes});
  std::memset(end_, 0, kBlockSize - ref_.open_bytes);
}

LeafRef LogAppender::finish() {
  end_block();
  account_.settle_log(ref_);
  return ref_;
}

}  // namespace deltaleaf::internal
