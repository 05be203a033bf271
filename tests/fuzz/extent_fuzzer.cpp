#include <map>

#include "format/page.h"
#include "fuzz/fuzzer.h"
#include "tree/node/leaf_decoder.h"

namespace deltaleaf::internal {
namespace {

void lay_out_page(ByteReader& in, const Geometry& geometry, std::string& extent, LeafRef& ref) {
  const auto page_blocks =
      static_cast<std::uint8_t>(1 + in.fixed<std::uint8_t>() % geometry.page_blocks());
  for (; ref.page_blocks < page_blocks; ++ref.page_blocks) {
    char* const block = &extent[ref.page_blocks * kBlockSize];
    const std::uint16_t length = in.fixed<std::uint8_t>();
    store(block, length == UINT8_MAX ? in.fixed<std::uint16_t>() : length);
    copy_bytes(block + kPageHeaderSize, in.bytes(length));
  }
  ref.continued_blocks = in.fixed<std::uint8_t>() % (1U << (page_blocks - 1));
}

void lay_out_packed_page(ByteReader& in, std::string& extent, LeafRef& ref) {
  PackedLeaf shape;
  const auto frames = static_cast<std::uint8_t>(1 + in.fixed<std::uint8_t>() % kMaxPackedFrames);
  for (; shape.frames < frames; ++shape.frames) {
    const std::string piece = as_piece(ref.compression, in.bytes(in.fixed<std::uint8_t>()));
    const char* end = copy_bytes(&extent[shape.bytes() + sizeof(std::uint32_t)], piece);
    shape.frame_ends[shape.frames] = static_cast<std::uint16_t>(end - extent.data());
  }
  ref.set_packed(shape);
}

/// The input is the page's frames and then the log's blocks, each after a byte that gives its
/// length.
std::string lay_out(std::string_view input, const Geometry& geometry, LeafRef& ref) {
  std::string extent(geometry.extent_blocks() * kBlockSize, '\0');
  ByteReader in(input);
  ref.weight = std::min<std::uint16_t>(in.fixed<std::uint16_t>(), kMaxLeafWeight);
  if (ref.is_packed()) {
    lay_out_packed_page(in, extent, ref);
  } else {
    lay_out_page(in, geometry, extent, ref);
  }
  for (; !in.at_end() && ref.log_blocks < geometry.log_blocks; ++ref.log_blocks) {
    char* const block = &extent[ref.blocks_in_use() * kBlockSize];
    const auto length = in.fixed<std::uint8_t>();
    // A block gets its right link, unless the input wants to supply one.
    const bool linked = ref.log_blocks > 0 && length % 16 != 15;
    char* end = linked ? store(store(block, ref.open_bytes), ref.open_checksum) : block;
    const std::string_view bytes = in.bytes(length);
    end = copy_bytes(end, ref.is_packed() ? as_piece(ref.compression, bytes) : bytes);
    ref.open_bytes = static_cast<std::uint16_t>(end - block);
  }
  return extent;
}

/// The plain way to fold a log into its page.
std::map<std::string, std::string> fold(const ExtentImage& image) {
  std::map<std::string, std::string> records;
  // The same records as steps, and the removes too.
  std::map<std::string, std::string> steps;
  const auto apply = [&](std::string_view bytes) {
    KeyedRecordReader reader(bytes);
    for (Record record; reader.next(record);) {
      const std::string key(record.key);
      std::string& all = steps[key];
      if (!is_open(record)) all.clear();
      if (record.kind == Kind::steps) {
        all += record.value;
      } else {
        append_step(all, first_step(record));
      }
      records[key] = record.kind == Kind::steps ? all : record.value;
      if (record.kind == Kind::remove) records.erase(key);
    }
  };
  std::ranges::for_each(image.page(), apply);
  std::ranges::for_each(image.log(), apply);
  return records;
}

}  // namespace

void fuzz(std::string_view input) {
  const Geometry geometry = take_geometry(input);
  LeafRef ref{.extent = Address{1}, .compression = geometry.compression, .has_steps = true};
  const std::string extent = lay_out(input, geometry, ref);
  // So small that its buffers come from malloc, where the sanitizer sees their ends.
  static Pool pool(kBlockSize);
  LeafDecoder decoder(pool);
  const Result<ExtentImage> image = decoder.open(extent, ExtentPart::whole(ref));
  if (!image) return;
  const auto last_bytes = input.substr(input.size() - std::min<std::size_t>(input.size(), 3));
  StepStack stack;
  const bool searchable = find_in_extent(*image, last_bytes, stack).ok();

  const Result<Records> records = decoder.decode(*image, ref);
  if (!records) return;
  require(searchable, "a leaf that decodes can be searched");
  const auto expected = fold(*image);
  require(records->size() == expected.size(), "the decoder finds every record");
  std::size_t index = 0;
  for (const auto& [key, value] : expected) {
    const Record record = (*records)[index++];
    require(record.key == key && record.value == value, "the decoder gives the newest, in order");
    const std::optional<Record> found = *find_in_extent(*image, key, stack);
    require(found && found->value == value, "a search agrees with the decoder");
  }
}

}  // namespace deltaleaf::internal
