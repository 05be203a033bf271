#include <algorithm>

#include "db/catalog.h"
#include "db/maintenance.h"
#include "format/stored_key.h"

namespace deltaleaf::internal {
namespace {

// `records` lies in `blocks`. Those of the catalog are not the user's, and are left out.
template <class Label>
Result<ExtentReport::Part> describe(Address address, std::string_view blocks,
                                    std::string_view records, Label label) {
  const auto used = static_cast<std::size_t>(records.data() + records.size() - blocks.data());
  ExtentReport::Part part{
      .block = number(address),
      .size = blocks.size(),
      .used_bytes = used,
      .zero_bytes = static_cast<std::uint64_t>(std::ranges::count(blocks.substr(used), '\0'))};
  KeyedRecordReader reader(records);
  for (Record record; reader.next(record);) {
    const std::optional<UserKey> user = split_stored_key(record.key);
    if (!user) continue;
    ExtentReport::Record& shown = part.records.emplace_back();
    shown.tree = label(user->tree);
    shown.key = user->key;
    if (record.kind == Kind::put) shown.value = record.value;
    if (record.kind == Kind::put_large) {
      shown.large_value_size = LargeValueRef::decode(record.value).size;
    }
  }
  if (!reader.ok()) return damage("extent", address, "holds a malformed record");
  return part;
}

}  // namespace

Result<ExtentReport> inspect(Engine& engine, Tree tree, std::string_view key) {
  const Geometry& geometry = engine.geometry;
  const Timeline::Registration now(engine.timeline);
  const Result<Reader::LeafPlace> place =
      engine.reader.find_leaf(now.moment(), StoredKey(tree, key).view());
  DELTALEAF_TRY(place);
  const LeafRef& ref = place->ref;
  if (!ref.exists())
    return Error(ErrorCode::not_found, "no leaf has been written for that key yet");
  const Buffer buffer = Buffer::of_blocks(engine.pool, geometry.page_blocks() + ref.log_blocks);
  DELTALEAF_TRY(engine.disk.read(ref.extent, buffer.span()));
  const std::string_view bytes = view_of(buffer.span());
  const Result<ExtentImage> image = open_extent(bytes, ref, geometry);
  DELTALEAF_TRY(image);

  const auto label = [&](Tree of) { return tree_label(engine.reader, now.moment(), of); };
  ExtentReport report{.unused_log_blocks = geometry.log_blocks - ref.log_blocks};
  auto part = describe(ref.extent, bytes.substr(0, geometry.page_size), image->page, label);
  DELTALEAF_TRY(part);
  report.page = std::move(*part);
  for (std::size_t i = 0; i < ref.log_blocks; ++i) {
    part = describe(ref.log_block(geometry, i),
                    bytes.substr(geometry.page_size + i * kBlockSize, kBlockSize), image->log[i],
                    label);
    DELTALEAF_TRY(part);
    report.log.push_back(std::move(*part));
  }
  return report;
}

}  // namespace deltaleaf::internal
