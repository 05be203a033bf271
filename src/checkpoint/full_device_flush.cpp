#include "checkpoint/full_device_flush.h"

#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kSmallestSlice = 8 * kKiB;

// Keeps a few whole extents from use. Free blocks alone promise none, as they may lie scattered.
class SpareExtents {
 public:
  SpareExtents(const Storage& storage, std::uint64_t ballast_bytes) : space_(storage.space) {
    const std::uint64_t blocks = storage.geometry.usual_extent_blocks();
    const auto wanted =
        std::min<std::size_t>(ballast_bytes * 3 / 4 / kBlockSize / blocks, held_.size());
    for (Run& run : std::span(held_).first(wanted)) {
      const Result<Space::Extent> extent =
          space_.allocate_extents(blocks / storage.geometry.extent_unit());
      if (status_ = extent.status(); !status_) return;
      run = {extent->start, blocks};
    }
  }
  SpareExtents(const SpareExtents&) = delete;
  SpareExtents& operator=(const SpareExtents&) = delete;
  ~SpareExtents() {
    // If it fails, it has halted the store.
    static_cast<void>(catch_bad_alloc([&] { return space_.discard(held_), Status{}; }));
  }

  /// Whether it got them all.
  const Status& status() const { return status_; }

 private:
  Space& space_;
  std::array<Run, 8> held_{};
  Status status_;
};

}  // namespace

Status FullDeviceFlush::run() {
  DELTALEAF_TRY(parts_.committer.make_durable(parts_.timeline.last()));
  if (writer_.is_current()) return {};
  const Sequence target = parts_.timeline.visible();
  const Status flushed = catch_bad_alloc([&] { return flush_in_slices(target); });
  parts_.reserve.release();
  DELTALEAF_TRY(flushed);
  DELTALEAF_TRY(writer_.carry_damaged_deltas(target));
  return checkpoint();
}

Status FullDeviceFlush::sweep(std::string_view key) {
  rejoins_twigs_ = false;
  parts_.reserve.release();
  while (true) {
    bool has_ballast = false;
    Status flushed = flush_beside_ballast(key, parts_.timeline.visible(), true, has_ballast);
    parts_.reserve.release();
    if (flushed) return checkpoint();
    if (!has_ballast || !failed_with(flushed, ErrorCode::no_space)) return flushed;
    const Result<bool> halved = FlushScheduler::Pause(parts_.scheduler).halve(key);
    if (!halved || !*halved) return flushed;
  }
}

Status FullDeviceFlush::checkpoint() {
  parts_.reserve.release();
  // A superblock that cannot be written halts the store, so first see that the device takes a
  // block.
  DELTALEAF_TRY(parts_.reserve.keep(kBlockSize));
  parts_.reserve.release();
  {
    const SpareExtents spare(storage_, policy_.ballast_bytes(writer_.gauges()));
    if (Status written = writer_.write(false); !failed_with(written, ErrorCode::no_space))
      return written;
  }
  return writer_.write(false);
}

Status FullDeviceFlush::flush_in_slices(Sequence target) {
  const auto oldest_slice = [&](std::size_t bytes) -> std::optional<Sequence> {
    const std::lock_guard latch(parts_.tree.latch());
    const FlushQueue& queue = parts_.tree.queue();
    if (queue.oldest_flushable() > target) return std::nullopt;
    return queue.oldest_slice(bytes, target);
  };
  std::size_t slice = 0;
  while (oldest_slice(SIZE_MAX)) {
    DELTALEAF_TRY(checkpoint());
    slice = next_slice(slice);
    Status flushed;
    do {
      // A flush that was under way when the device filled up may have taken the last deltas.
      flushed = flush_each(&FlushQueue::oldest, oldest_slice(slice).value_or(target));
    } while (failed_with(flushed, ErrorCode::no_space) && (slice /= 2) >= kSmallestSlice);
    if (!failed_with(flushed, ErrorCode::no_space)) {
      DELTALEAF_TRY(flushed);
      continue;
    }
    // The oldest puts do not fit, but newer removes may make room for them.
    const std::uint64_t before = flushes_;
    const Status removed = flush_each(&FlushQueue::mostly_removes, target);
    if (flushes_ == before) return removed ? flushed : removed;
  }
  return {};
}

// How much flash is free shows only by writing to it.
std::size_t FullDeviceFlush::next_slice(std::size_t last) {
  const StoreGauges store = writer_.gauges();
  std::size_t slice = store.pending;
  if (store.flash_ran_out) {
    slice = std::max<std::size_t>(last, policy_.reserve_bytes(store) / 4);
    if (slice < store.pending && parts_.reserve.keep(6 * slice)) slice *= 2;
    parts_.reserve.release();
  }
  if (store.cannot_grow) slice = std::min(slice, policy_.deltas_that_fit(store.free));
  return std::max(slice, kSmallestSlice);
}

// Removes may work in most of the ballast, since they give back what they take.
Status FullDeviceFlush::flush_beside_ballast(std::string_view key, Sequence through, bool removes,
                                             bool& had_room) {
  const StoreGauges store = writer_.gauges();
  const std::uint64_t ballast = policy_.ballast_bytes(store);
  const SpareExtents spare(storage_, removes || !store.cannot_grow ? 0 : ballast);
  DELTALEAF_TRY(spare.status());
  DELTALEAF_TRY(parts_.reserve.keep(removes ? ballast / 4 : ballast));
  had_room = true;
  // The checkpoint that writes a joined twig needs flash for it, beyond the ballast.
  const bool may_join = rejoins_twigs_ && !store.flash_ran_out;
  return FlushScheduler::Pause(parts_.scheduler).flush_alone(key, through, may_join);
}

Status FullDeviceFlush::flush_each(Pick pick, Sequence through) {
  parts_.reserve.release();
  while (true) {
    std::string key;
    {
      const std::lock_guard latch(parts_.tree.latch());
      const Segment* segment = (parts_.tree.queue().*pick)(through);
      if (segment == nullptr) return {};
      key = segment->fences().lower;
    }
    bool has_ballast = false;
    Status flushed =
        flush_beside_ballast(key, through, pick == &FlushQueue::mostly_removes, has_ballast);
    if (flushed) {
      ++flushes_;
    } else if (!failed_with(flushed, ErrorCode::no_space)) {
      return flushed;
    } else if (storage_.space.garbage_blocks() != 0 && flushes_ != flushes_at_checkpoint_) {
      flushes_at_checkpoint_ = flushes_;
      DELTALEAF_TRY(checkpoint());
    } else {
      // A flush holds its old extents and its new ones at once.
      const Result<bool> halved =
          has_ballast ? FlushScheduler::Pause(parts_.scheduler).halve(key) : false;
      DELTALEAF_TRY(halved);
      if (!*halved) return flushed;
    }
  }
}

}  // namespace deltaleaf::internal
