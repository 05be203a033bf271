#include "checkpoint/tail_cutter.h"

#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

constexpr std::uint64_t kLeastWaste = 4 * kMiB / kBlockSize;
constexpr std::uint64_t kLeastWasteAtClose = 128 * kKiB / kBlockSize;
// Moving may rewrite all that is in use, and closing should not take more than a moment.
constexpr std::uint64_t kMostMovedAtClose = 256 * kMiB / kBlockSize;
constexpr int kTwigsPerCheckpoint = 32;
constexpr std::uint64_t kMostPunchedBlocks = 128;

}  // namespace

bool TailCutter::may_work() const {
  const StoreState& state = storage_.state;
  return storage_.geometry.is_packed() && !state.is_full() && !state.in_overhaul();
}

void TailCutter::after_checkpoint() {
  const Status worked = catch_bad_alloc([&]() -> Status {
    if (!may_work()) return stage_ = Stage::idle, Status{};
    DELTALEAF_TRY(cut_free_end());
    const std::uint64_t used = storage_.space.blocks_in_use();
    const std::uint64_t end = writer_.superblock().device_blocks;
    if (!has_work() && (2 * used < used_when_moved_ || end > end_when_moved_ + end / 4)) {
      consider_moving(used, used + storage_.space.headroom() + kLeastWaste);
    }
    return step();
  });
  if (!worked) stage_ = Stage::idle;
}

void TailCutter::before_closing() {
  stage_ = Stage::idle;
  if (!may_work() || writer_.checkpoints() == 0) return;
  static_cast<void>(catch_bad_alloc([&] { return shorten_at_once(); }));
  stage_ = Stage::idle;
}

Status TailCutter::shorten_at_once() {
  // A store without keys has none to remove, and gets a new reserve with its next write.
  if (writer_.superblock().root.leaves == 0 && !parts_.reserve.run().empty()) {
    parts_.reserve.release();
    writer_.limit_reserve(0);
    DELTALEAF_TRY(writer_.write(true));
  }
  // What the first round frees is where the second can put the rest.
  for (int round = 0; round < 2; ++round) {
    DELTALEAF_TRY(storage_.space.truncate(writer_.superblock().device_blocks));
    const std::uint64_t used = storage_.space.blocks_in_use();
    if (used <= kMostMovedAtClose) {
      consider_moving(used, std::max(used / 4, kMinStoreBlocks + kLeastWasteAtClose));
    }
    while (has_work()) {
      DELTALEAF_TRY(step());
      DELTALEAF_TRY(writer_.write(true));
    }
  }
  DELTALEAF_TRY(storage_.space.truncate(writer_.superblock().device_blocks));
  return punch_gaps();
}

// Nothing is gained on a device that does not follow the store's end, or while readers keep the
// old blocks.
void TailCutter::consider_moving(std::uint64_t used, std::uint64_t waste) {
  const std::uint64_t end = writer_.superblock().device_blocks;
  const bool follows = storage_.disk.block_count() <= end + end / 4 + 2 * kLeastWaste;
  if (end <= used + waste || !follows || parts_.is_read_as_it_was()) return;
  limit_ = Address{used + used / 16};
  next_key_.clear();
  used_when_moved_ = used;
  end_when_moved_ = end;
  stage_ = Stage::moving_twigs;
}

// What has moved is free only after the next checkpoint.
Status TailCutter::step() {
  const Stage stage = stage_;
  if (stage == Stage::moving_twigs) return move_some_twigs();
  if (stage == Stage::idle) return {};
  end_when_moved_ = writer_.superblock().device_blocks;
  if (stage == Stage::settling) return stage_ = Stage::idle, Status{};
  storage_.space.rewrite_map();
  const Run reserve = parts_.reserve.run();
  if (reserve.end() > limit_ && storage_.space.fits_below(reserve.blocks, reserve.start)) {
    parts_.reserve.release();
  }
  stage_ = Stage::settling;
  return {};
}

Status TailCutter::move_some_twigs() {
  writer_.mark_changed();
  for (int i = 0; i < kTwigsPerCheckpoint && stage_ == Stage::moving_twigs; ++i) {
    auto moved = FlushScheduler::Pause(parts_.scheduler).rewrite(next_key_, {.move_below = limit_});
    DELTALEAF_TRY(moved);
    next_key_ = std::move(moved->upper);
    if (next_key_.empty()) stage_ = Stage::moving_metadata;
  }
  return {};
}

// It leaves enough that the file does not grow again at once.
Status TailCutter::cut_free_end() {
  Space& space = storage_.space;
  const std::uint64_t headroom = space.headroom();
  const std::uint64_t needed =
      std::max(writer_.superblock().device_blocks, space.blocks_in_use() + headroom);
  if (storage_.disk.block_count() < needed + needed / 8 + kLeastWaste / 2) return {};
  Status cut = space.truncate(needed + needed / 16);
  space.set_headroom(headroom);
  return cut;
}

// The blocks between the superblocks are most of an empty store.
Status TailCutter::punch_gaps() {
  Space& space = storage_.space;
  const Address end{storage_.disk.block_count()};
  if (number(end) > kMostPunchedBlocks) return {};
  std::vector<Run> gaps;
  gaps.reserve(number(end));
  Status claimed;
  while (claimed && space.fits_below(1, end)) {
    const Result<Address> block = space.allocate(1);
    if (block) gaps.push_back({*block, 1});
    claimed = block.status();
  }
  space.discard(gaps);
  return claimed;
}

}  // namespace deltaleaf::internal
