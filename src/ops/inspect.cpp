#include "ops/inspect.h"

#include <algorithm>

#include "format/long_keys.h"
#include "format/page.h"
#include "format/stored_key.h"
#include "tree/node/leaf_decoder.h"
#include "tree/node/twig_log_reader.h"
#include "tree/read/catalog.h"

namespace deltaleaf::internal {
namespace {

ExtentReport::Part part_at(Address address, std::string_view blocks, std::size_t used) {
  return {.block = number(address),
          .size = blocks.size(),
          .used_bytes = used,
          .zero_bytes = static_cast<std::uint64_t>(std::ranges::count(blocks.substr(used), '\0'))};
}

// A frame that does not fill its blocks is followed by zeros too.
ExtentReport::Part page_of(const LeafRef& ref, std::string_view bytes, const ExtentImage& image) {
  if (ref.is_packed()) {
    return part_at(ref.extent, bytes.substr(0, ref.page_blocks * kBlockSize), ref.packed().bytes());
  }
  ExtentReport::Part page{.block = number(ref.extent)};
  for (std::size_t i = 0; i < ref.page_blocks; i += ref.frame_blocks(i)) {
    const ExtentReport::Part frame =
        part_at(ref.extent, bytes.substr(i * kBlockSize, ref.frame_blocks(i) * kBlockSize),
                kPageHeaderSize + image.blocks[i].size());
    page.size += frame.size;
    page.used_bytes += frame.used_bytes;
    page.zero_bytes += frame.zero_bytes;
  }
  return page;
}

// The records of the catalog are not the user's, and are left out.
template <class Label>
Status add_records(ExtentReport::Part& part, std::string_view records, Label label,
                   Fences fences = {}) {
  KeyedRecordReader reader(records);
  for (Record record; reader.next(record);) {
    const std::optional<UserKey> user = split_stored_key(record.key);
    if (!user || !fences.contains(record.key)) continue;
    ExtentReport::Record& shown = part.records.emplace_back();
    shown.tree = label(user->tree);
    shown.key = user->key;
    for_each_step(record, [&](const Step& step) {
      if (step.is_open()) {
        ++shown.operands;
        shown.operand_bytes += step.size();
      } else if (step.is_large) {
        shown.large_value_size = step.size();
      } else if (step.type == Step::Type::put) {
        shown.value = step.bytes;
      }
    });
    if (const Time until = expiry_of(record); until != kNever) shown.expires_at = point_of(until);
  }
  if (!reader.ok()) return damage("extent", Address{part.block}, "holds a malformed record");
  return {};
}

}  // namespace

Result<ExtentReport> inspect(Reader& reader, const Moment& moment, Tree tree,
                             std::string_view key) {
  const Storage& storage = reader.path().storage;
  const Result<Reader::LeafPlace> place =
      reader.find_leaf(moment, RecordKey(storage.geometry, tree, key).view());
  DELTALEAF_TRY(place);
  const LeafRef& ref = place->ref;
  if (!ref.exists())
    return Error(ErrorCode::not_found, "no leaf has been written for that key yet");
  const Buffer buffer = Buffer::of_blocks(storage.pool, ref.blocks_in_use());
  DELTALEAF_TRY(storage.disk.read(ref.extent, buffer.span()));
  const std::string_view bytes = view_of(buffer.span());
  LeafDecoder decoder(storage.pool);
  const Result<ExtentImage> image = decoder.open(bytes, ExtentPart::whole(ref));
  DELTALEAF_TRY(image);

  const auto label = [&](Tree of) { return tree_label(reader, moment, of); };
  ExtentReport report{.page = page_of(ref, bytes, *image),
                      .unused_log_blocks = static_cast<std::uint32_t>(
                          ref.log_room(storage.geometry) - ref.log_blocks)};
  for (const std::string_view records : image->page()) {
    DELTALEAF_TRY(add_records(report.page, records, label));
  }
  const std::string_view log = after(bytes, ref.page_blocks * kBlockSize);
  for (std::size_t i = 0; i < ref.log_blocks; ++i) {
    report.log.push_back(part_at(ref.log_block(i), log.substr(i * kBlockSize, kBlockSize),
                                 log_block_length(log, ref, i)));
    DELTALEAF_TRY(add_records(report.log.back(), image->log()[i], label));
  }
  if (place->logged_twig.log.empty()) return report;

  const Result<LoggedTwig> twig = read_logged_twig(storage, place->logged_twig);
  DELTALEAF_TRY(twig);
  const std::vector<DeltaBlockRef> blocks = delta_blocks_of(*twig->summary, place->logged_twig);
  const auto add = [&](std::size_t index, std::string_view records, std::string_view block) {
    ExtentReport::Part part = part_at(blocks[index].address, block, blocks[index].bytes);
    Status added = add_records(part, records, label, {place->lower, place->upper});
    if (!part.records.empty()) report.twig_log.push_back(std::move(part));
    return added;
  };
  DELTALEAF_TRY(read_delta_blocks(storage, blocks, buffer.span(), add));
  return report;
}

}  // namespace deltaleaf::internal
