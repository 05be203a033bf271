#include "tree/node/twig_log_reader.h"

#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

// With this much, a log of the usual length takes four requests at most.
constexpr std::size_t kLeastBlocksPerRead = 16;

// The blocks from the first's place on the device down to the last's.
std::size_t blocks_spanned(const DeltaBlockRef& first, const DeltaBlockRef& last) {
  return number(first.address) - number(last.address) + 1;
}

}  // namespace

Result<LoggedTwig> read_logged_twig(const Storage& storage, const NodeRef& ref) {
  const std::size_t blocks = std::size_t{1} + ref.log.summary_blocks;
  storage.cache.make_room((blocks + 6) * kBlockSize);
  const Buffer buffer = Buffer::of_blocks(storage.pool, blocks);
  DELTALEAF_TRY(storage.disk.read(ref.address, buffer.span()));
  const std::string_view bytes = view_of(buffer.span());
  Result<Shared<const Node>> twig = open_inner_node(storage, bytes.substr(0, kBlockSize), ref, 0);
  DELTALEAF_TRY(twig);
  const Result<std::string> entries = open_summary(after(bytes, kBlockSize), ref);
  DELTALEAF_TRY(entries);
  const Record record{{}, *entries};
  RecordsBuilder builder(storage.pool);
  RecordsBuilder::Draft draft = builder.start(record.weight());
  static_cast<void>(draft.add({}, record));
  return LoggedTwig{std::move(*twig),
                    Node::create(storage.pool, NodeId::of_summary(ref), draft.finish(), false)};
}

std::vector<DeltaBlockRef> delta_blocks_of(const Node& summary, const NodeRef& twig) {
  std::vector<DeltaBlockRef> blocks;
  blocks.reserve(twig.log.delta_blocks);
  SummaryReader reader(summary_entries(summary), twig);
  for (SummaryEntry entry; reader.next(entry);) blocks.push_back(entry.block);
  return blocks;
}

Status read_delta_blocks(Disk& disk, std::span<const DeltaBlockRef> blocks, std::span<char> buffer,
                         const DeltaBlockVisit& visit) {
  for (std::size_t first = 0, end = 0; first < blocks.size(); first = end) {
    while (end < blocks.size() &&
           blocks_spanned(blocks[first], blocks[end]) * kBlockSize <= buffer.size()) {
      ++end;
    }
    const DeltaBlockRef& lowest = blocks[end - 1];
    DELTALEAF_TRY(disk.read(lowest.address,
                            buffer.first(blocks_spanned(blocks[first], lowest) * kBlockSize)));
    for (std::size_t i = first; i < end; ++i) {
      const std::string_view block =
          view_of(buffer).substr((blocks_spanned(blocks[i], lowest) - 1) * kBlockSize, kBlockSize);
      const Result<std::string_view> records = open_delta_block(block, blocks[i]);
      DELTALEAF_TRY(records);
      DELTALEAF_TRY(visit(i, *records, block));
    }
  }
  return {};
}

Result<std::vector<Shared<const Node>>> load_delta_blocks(const Storage& storage,
                                                          std::span<const DeltaBlockRef> blocks,
                                                          bool at_once) {
  const std::size_t per_read =
      std::min(blocks_spanned(blocks.front(), blocks.back()),
               at_once ? kMaxTwigLogRoom
                       : std::max(kLeastBlocksPerRead, storage.pool.plan().transfer / kBlockSize));
  storage.cache.make_room((per_read + blocks.size()) * kBlockSize + kMaxDeltaBlockWeight);
  const Buffer buffer = Buffer::of_blocks(storage.pool, per_read);
  RecordsBuilder builder(storage.pool);
  std::vector<Shared<const Node>> nodes;
  nodes.reserve(blocks.size());
  const auto decode = [&](std::size_t index, std::string_view records, std::string_view) {
    RecordsBuilder::Draft draft = builder.start(kMaxDeltaBlockWeight);
    KeyedRecordReader reader(records);
    for (Record delta; reader.next(delta);) static_cast<void>(draft.add({}, delta));
    nodes.push_back(Node::create(storage.pool, NodeId::of(blocks[index]), draft.finish(), false));
    return Status{};
  };
  DELTALEAF_TRY(read_delta_blocks(storage.disk, blocks, buffer.span(), decode));
  return nodes;
}

}  // namespace deltaleaf::internal
