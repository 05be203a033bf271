#include <map>

#include "fuzz/fuzzer.h"
#include "tree/leaf_decoder.h"

namespace deltaleaf::internal {
namespace {

/// The input is the page and then each log block, each after a byte that gives its length.
std::string lay_out(std::string_view input, const Geometry& geometry, LeafRef& ref) {
  std::string extent(geometry.extent_blocks() * kBlockSize, '\0');
  ByteReader in(input);
  ref.weight = std::min<std::uint16_t>(in.fixed<std::uint16_t>(), kMaxLeafWeight);
  const std::string_view page = in.bytes(in.fixed<std::uint8_t>());
  ref.page_bytes = static_cast<std::uint16_t>(page.size());
  copy_bytes(extent.data(), page);
  for (; !in.at_end() && ref.log_blocks < geometry.log_blocks; ++ref.log_blocks) {
    char* const block = &extent[geometry.page_size + ref.log_blocks * kBlockSize];
    const auto length = in.fixed<std::uint8_t>();
    // A block gets its right link, unless the input wants to supply one.
    const bool linked = ref.log_blocks > 0 && length % 16 != 15;
    char* end = linked ? store(store(block, ref.open_bytes), ref.open_checksum) : block;
    end = copy_bytes(end, in.bytes(length));
    ref.open_bytes = static_cast<std::uint16_t>(end - block);
  }
  return extent;
}

/// The plain way to fold a log into its page.
std::map<std::string, std::string> fold(const ExtentImage& image) {
  std::map<std::string, std::string> records;
  const auto apply = [&records](std::string_view bytes) {
    KeyedRecordReader reader(bytes);
    for (Record record; reader.next(record);) {
      records[std::string(record.key)] = record.value;
      if (record.kind == Kind::remove) records.erase(std::string(record.key));
    }
  };
  apply(image.page);
  for (const std::string_view block : image.logs()) apply(block);
  return records;
}

}  // namespace

void fuzz(std::string_view input) {
  const Geometry geometry = take_geometry(input);
  LeafRef ref{.extent = Address{1}};
  const std::string extent = lay_out(input, geometry, ref);
  const Result<ExtentImage> image = open_extent(extent, ref, geometry);
  if (!image) return;
  const auto last_bytes = input.substr(input.size() - std::min<std::size_t>(input.size(), 3));
  const bool searchable = find_in_extent(*image, last_bytes).ok();

  // So small that its buffers come from malloc, where the sanitizer sees their ends.
  static Pool pool(kBlockSize);
  LeafDecoder decoder(pool);
  const Result<Records> records = decoder.decode(*image, ref);
  if (!records) return;
  require(searchable, "a leaf that decodes can be searched");
  const auto expected = fold(*image);
  require(records->size() == expected.size(), "the decoder finds every record");
  std::size_t index = 0;
  for (const auto& [key, value] : expected) {
    const Record record = (*records)[index++];
    require(record.key == key && record.value == value, "the decoder gives the newest, in order");
    const std::optional<Record> found = *find_in_extent(*image, key);
    require(found && found->value == value, "a search agrees with the decoder");
  }
}

}  // namespace deltaleaf::internal
