#include <map>

#include "base/checksum.h"
#include "format/twig_log.h"
#include "fuzz/fuzzer.h"

namespace deltaleaf::internal {
namespace {

void open_as_summary(std::string_view input, Compression codec) {
  ByteReader in(input);
  NodeRef twig{.address = Address{1}, .log = {.room = kMaxTwigLogRoom, .compression = codec}};
  twig.log.delta_blocks = in.fixed<std::uint8_t>() % 8;
  twig.log.summary_blocks = 1 + in.fixed<std::uint8_t>() % 3;
  std::string blocks(twig.log.summary_blocks * kBlockSize, '\0');
  for (std::size_t i = 0; i < twig.log.summary_blocks; ++i) {
    twig.log.open_bytes = in.fixed<std::uint8_t>();
    copy_bytes(&blocks[i * kBlockSize], in.bytes(twig.log.open_bytes));
  }
  const Result<std::string> entries = open_summary(blocks, twig);
  if (!entries) return;
  SummaryReader reader(*entries, twig);
  for (SummaryEntry entry; reader.next(entry);) {
    require(codec == Compression::none
                ? entry.block.address > twig.address && entry.block.address < twig.run().end()
                : number(entry.block.address) < 2 * kMaxBlocks,
            "a block lies in its log, or a piece where a device may reach");
    std::ignore = entry.may_hold(input, scatter(input.size()));
  }
  require(reader.is_complete(), "a summary that opens lists every block");
}

// Whatever opens as a block of deltas is written to a log, and must be found there.
void open_as_deltas(std::string_view input, Compression codec) {
  const DeltaBlockRef ref{.bytes = static_cast<std::uint16_t>(input.size()), .compression = codec};
  std::string scratch(kMaxDeltaBlockWeight, '\0');
  const Result<std::string_view> records = open_delta_block(input, ref, scratch);
  if (!records) return;
  std::map<std::string, Record> deltas;
  KeyedRecordReader reader(*records);
  for (Record delta; reader.next(delta);) {
    require(deltas.empty() || deltas.rbegin()->first < delta.key, "its keys ascend");
    deltas.emplace(delta.key, delta);
  }
  TwigLogRun run({}, codec);
  for (const auto& [key, delta] : deltas) run.add({key, delta.value, delta.kind});
  run.finish();
  require(run.blocks() == 1 || ref.is_packed(), "it still fits a block");
  if (ref.is_packed()) run.place(0, Address{100});
  std::string summary(kBlockSize, '\0');
  const NodeRef twig{.address = Address{1},
                     .log = run.store_summary({.room = 8, .compression = codec}, summary)};
  const std::string entries = open_summary(summary, twig).value();
  SummaryEntry entry;
  require(SummaryReader(entries, twig).next(entry), "the summary lists it");
  for (const auto& [key, delta] : deltas) {
    require(entry.may_hold(key, checksum64(key)), "its filter admits every key");
  }
}

}  // namespace

void fuzz(std::string_view input) {
  const Compression codec = take_geometry(input).compression;
  open_as_summary(input, codec);
  input = input.substr(0, kBlockSize);
  open_as_deltas(codec == Compression::none ? input : as_piece(codec, input), codec);
}

}  // namespace deltaleaf::internal
