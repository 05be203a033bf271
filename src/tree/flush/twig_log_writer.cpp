#include "tree/flush/twig_log_writer.h"

#include <array>

#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

// Writes the twig to the start of a claimed run, and gives the run up if that or `finish` fails.
template <class Finish>
Result<NodeRef> write_twig(const Storage& storage, std::span<const Entry<LeafRef>> leaves,
                           Address start, const TwigLogRef& log, Finish finish) {
  NodeRef ref{.address = start, .log = log};
  Result<NodeRef> written = catch_bad_alloc([&]() -> Result<NodeRef> {
    const Buffer block = Buffer::of_blocks(storage.pool, 1);
    const NodeRef encoded = encode_inner_node(0, leaves, block.span());
    ref.checksum = encoded.checksum;
    ref.bytes = encoded.bytes;
    DELTALEAF_TRY(storage.disk.write(ref.address, block.span(), Content::metadata));
    return finish(ref);
  });
  if (!written) storage.space.discard(ref.run());
  return written;
}

}  // namespace

TwigLogRun encode_run(DeltaSpan deltas, std::string_view prefix) {
  TwigLogRun run(prefix);
  for (std::size_t i = 0; i < deltas.size(); ++i) run.add(deltas[i]);
  run.finish();
  return run;
}

Result<NodeRef> append_to_twig_log(const Storage& storage, NodeRef twig, const TwigLogRun& run,
                                   std::span<char> buffer) {
  const std::size_t reopened = run.continues_summary(twig.log) ? 1 : 0;
  const std::size_t summary_blocks = reopened + run.new_summary_blocks(twig.log);
  Buffer larger;
  if (const std::size_t blocks = summary_blocks + run.blocks();
      blocks * kBlockSize > buffer.size()) {
    storage.cache.make_room(blocks * kBlockSize);
    larger = Buffer::of_blocks(storage.pool, blocks);
    buffer = larger.span();
  }
  const std::span<char> summary = buffer.first(summary_blocks * kBlockSize);
  const std::span<char> deltas = buffer.subspan(summary.size(), run.blocks() * kBlockSize);
  const Address summary_start = twig.summary_block(twig.log.summary_blocks - reopened);
  if (reopened != 0) {
    DELTALEAF_TRY(storage.disk.read(summary_start, summary.first(kBlockSize)));
    DELTALEAF_TRY(check_open_summary(view_of(summary), twig));
  }
  twig.log = run.store_summary(twig.log, summary);
  run.store_deltas(deltas);
  DELTALEAF_TRY(storage.disk.write(
      std::array{write_of(summary_start, summary),
                 write_of(twig.delta_block(twig.log.delta_blocks - 1U), deltas)}));
  storage.disk.count(Content::log, summary.size() + deltas.size());
  return twig;
}

// Old data in the room is left as it is. The log soon overwrites it, and is as large.
Result<NodeRef> write_twig_with_room(const Storage& storage, std::span<const Entry<LeafRef>> leaves,
                                     const TwigLogRef& log) {
  const Result<Space::Extent> place =
      storage.space.allocate_extents((log.room + 1U) / storage.geometry.extent_blocks());
  DELTALEAF_TRY(place);
  return write_twig(storage, leaves, place->start, log, [](const NodeRef& ref) { return ref; });
}

Result<NodeRef> write_twig_with_run(const Storage& storage, std::span<const Entry<LeafRef>> leaves,
                                    const TwigLogRun& run) {
  const std::size_t room = run.new_summary_blocks({}) + run.blocks();
  if (room > kMaxTwigLogRoom) return Error(ErrorCode::corruption, "a twig's log is too long");
  const Result<Address> start = storage.space.allocate(1 + room);
  DELTALEAF_TRY(start);
  return write_twig(storage, leaves, *start, {.room = static_cast<std::uint8_t>(room)},
                    [&](const NodeRef& ref) { return append_to_twig_log(storage, ref, run, {}); });
}

}  // namespace deltaleaf::internal
