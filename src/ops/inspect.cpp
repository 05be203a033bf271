#include "ops/inspect.h"

#include <algorithm>

#include "format/long_keys.h"
#include "format/stored_key.h"
#include "tree/node/twig_log_reader.h"
#include "tree/read/catalog.h"

namespace deltaleaf::internal {
namespace {

// Adds a block, in which `records` lie. Those of the catalog are not the user's, and are left out.
template <class Label>
Status add_block(ExtentReport::Part& part, std::string_view block, std::string_view records,
                 Label label, Fences fences = {}) {
  const auto used = static_cast<std::size_t>(records.data() + records.size() - block.data());
  part.size += block.size();
  part.used_bytes += used;
  part.zero_bytes += static_cast<std::uint64_t>(std::ranges::count(block.substr(used), '\0'));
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
  const Result<ExtentImage> image = open_extent(bytes, ExtentPart::whole(ref));
  DELTALEAF_TRY(image);

  const auto label = [&](Tree of) { return tree_label(reader, moment, of); };
  ExtentReport report{.page = {.block = number(ref.extent)},
                      .unused_log_blocks = static_cast<std::uint32_t>(
                          storage.geometry.log_room(ref.page_blocks) - ref.log_blocks)};
  for (std::size_t i = 0, blocks = 0; i < ref.blocks_in_use(); i += blocks) {
    blocks = i < ref.page_blocks ? ref.frame_blocks(i) : 1;
    if (i >= ref.page_blocks) report.log.push_back({.block = number(ref.extent + i)});
    DELTALEAF_TRY(add_block(report.log.empty() ? report.page : report.log.back(),
                            bytes.substr(i * kBlockSize, blocks * kBlockSize), image->blocks[i],
                            label));
  }
  if (place->logged_twig.log.empty()) return report;

  const Result<LoggedTwig> twig = read_logged_twig(storage, place->logged_twig);
  DELTALEAF_TRY(twig);
  const std::vector<DeltaBlockRef> blocks = delta_blocks_of(*twig->summary, place->logged_twig);
  const auto add = [&](std::size_t index, std::string_view records, std::string_view block) {
    ExtentReport::Part part{.block = number(blocks[index].address)};
    Status added = add_block(part, block, records, label, {place->lower, place->upper});
    if (!part.records.empty()) report.twig_log.push_back(std::move(part));
    return added;
  };
  DELTALEAF_TRY(read_delta_blocks(storage.disk, blocks, buffer.span(), add));
  return report;
}

}  // namespace deltaleaf::internal
