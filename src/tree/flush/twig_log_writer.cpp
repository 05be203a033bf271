#include "tree/flush/twig_log_writer.h"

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
    ref.digest = encoded.digest;
    DELTALEAF_TRY(storage.disk.write(ref.address, block.span(), Content::metadata));
    return finish(ref);
  });
  if (!written) storage.space.discard(ref.run());
  return written;
}

// Draining a packed log rebases its leaves, which a few expired deltas are not worth.
bool is_worth_sweeping(const TwigLogRef& log) {
  return !log.is_packed() || log.large_blocks != 0 || 4 * log.delta_blocks >= log.blocks_left;
}

}  // namespace

bool fit_a_log(DeltaSpan deltas, const Geometry& geometry) {
  for (std::size_t i = 0; i < deltas.size(); ++i) {
    if (deltas[i].value.size() > geometry.max_inline_value()) return false;
  }
  return true;
}

TwigLogRun encode_run(DeltaSpan deltas, std::string_view prefix, Compression codec,
                      std::pmr::memory_resource* memory) {
  TwigLogRun run(prefix, codec, memory);
  for (std::size_t i = 0; i < deltas.size(); ++i) run.add(deltas[i]);
  run.finish();
  return run;
}

bool TwigLogAppends::add(const NodeRef& twig, TwigLogRun run) {
  const std::size_t reopened = run.continues_summary(twig.log) ? 1 : 0;
  const std::size_t summary_bytes = (reopened + run.new_summary_blocks(twig.log)) * kBlockSize;
  const std::size_t bytes = summary_bytes + run.blocks() * kBlockSize;
  if (bytes > memory_.size()) {
    if (!appends_.empty()) return false;
    storage_.cache.make_room(bytes);
    larger_ = Buffer::of_blocks(storage_.pool, bytes / kBlockSize);
    memory_ = larger_.span();
  }
  const Append& append = appends_.emplace_back(
      Append{twig, std::move(run), twig.summary_block(twig.log.summary_blocks - reopened),
             memory_.first(summary_bytes), memory_.first(bytes).subspan(summary_bytes)});
  memory_ = memory_.subspan(bytes);
  if (reopened != 0)
    reads_.push_back(read_of(open_summary_place(twig), append.summary.first(kBlockSize)));
  return true;
}

TwigLogAppends::~TwigLogAppends() {
  for (const Append& append : appends_) {
    // If it fails, it has halted the store.
    static_cast<void>(
        catch_bad_alloc([&] { return storage_.space.discard(append.claimed), Status{}; }));
  }
}

Status TwigLogAppends::place_runs(Append& append, std::vector<WriteRequest>& writes) {
  const std::vector<std::span<char>> runs = append.run.store_deltas(append.deltas);
  append.claimed.reserve(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Result<Address> start = storage_.space.allocate(runs[i].size() / kBlockSize);
    DELTALEAF_TRY(start);
    append.claimed.push_back({*start, runs[i].size() / kBlockSize});
    append.run.place(i, *start);
    writes.push_back(write_of(*start, runs[i]));
  }
  return {};
}

Status TwigLogAppends::write() {
  DELTALEAF_TRY(storage_.disk.read(reads_));
  std::vector<WriteRequest> writes;
  std::size_t bytes = 0;
  for (Append& append : appends_) {
    auto& [twig, run, summary_start, summary, deltas, claimed] = append;
    if (run.continues_summary(twig.log)) {
      align_open_summary(summary.first(kBlockSize), twig.log);
      DELTALEAF_TRY(check_open_summary(view_of(summary), twig));
    }
    DELTALEAF_TRY(place_runs(append, writes));
    twig.log = run.store_summary(twig.log, summary);
    if (is_worth_sweeping(twig.log)) {
      twig.digest.sweep_at = std::min(twig.digest.sweep_at, run.sweep_at());
    }
    const bool uses_tail = run.has_tail_for(twig.log.open_bytes);
    twig.log.set_tail(uses_tail ? claimed[0].start : Address::none);
    if (uses_tail) {
      copy_bytes(deltas.last(twig.log.open_bytes).data(),
                 view_of(summary.last(kBlockSize)).substr(0, twig.log.open_bytes));
      summary = summary.first(summary.size() - kBlockSize);
    }
    if (!summary.empty()) writes.push_back(write_of(summary_start, summary));
    if (!twig.log.is_packed()) {
      writes.push_back(write_of(twig.delta_block(twig.log.delta_blocks - 1U), deltas));
    }
    bytes += summary.size() + deltas.size();
  }
  DELTALEAF_TRY(storage_.disk.write(writes));
  storage_.disk.count(Content::log, bytes);
  return {};
}

Result<NodeRef> write_twig_with_room(const Storage& storage, std::span<const Entry<LeafRef>> leaves,
                                     const TwigLogRef& log, bool clears_room) {
  const Result<Space::Extent> place =
      storage.space.allocate_extents((log.room + 1U) / storage.geometry.extent_unit());
  DELTALEAF_TRY(place);
  return write_twig(storage, leaves, place->start, log, [&](const NodeRef& ref) -> Result<NodeRef> {
    // The log grows from the far end, and soon covers that.
    const Run room{ref.address + 1, log.room * 3U / 4};
    if (clears_room && place->is_stale) DELTALEAF_TRY(storage.disk.clear({&room, 1}));
    return ref;
  });
}

Result<NodeRef> write_twig_with_run(const Storage& storage, std::span<const Entry<LeafRef>> leaves,
                                    TwigLogRun run, std::vector<Run>& added) {
  const std::size_t room =
      run.new_summary_blocks({}) + (storage.geometry.is_packed() ? 0 : run.blocks());
  if (std::max(room, run.blocks()) > kMaxTwigLogRoom)
    return Error(ErrorCode::corruption, "a twig's log is too long");
  const Result<Address> start = storage.space.allocate(1 + room);
  DELTALEAF_TRY(start);
  return write_twig(
      storage, leaves, *start,
      {.room = static_cast<std::uint8_t>(room), .compression = storage.geometry.compression},
      [&](const NodeRef& ref) -> Result<NodeRef> {
        TwigLogAppends append(storage, {});
        append.add(ref, std::move(run));
        DELTALEAF_TRY(append.write());
        std::vector<Run>& claimed = append.claimed(0);
        // With room for the caller to add the twig.
        added.reserve(added.size() + claimed.size() + 1);
        added.insert(added.end(), claimed.begin(), claimed.end());
        claimed.clear();
        return append.twig(0);
      });
}

}  // namespace deltaleaf::internal
