#include "store/reserve.h"

#include "base/bytes.h"
#include "base/errors.h"

namespace deltaleaf::internal {

Status Reserve::keep(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t blocks = blocks_for(bytes);
  if (blocks < 2 * run_.blocks && run_.blocks <= 2 * blocks) {
    if (maybe_hollow_) {
      DELTALEAF_TRY(fill(run_));
    }
    maybe_hollow_ = false;
    return {};
  }
  const Result<Address> start = space_.allocate(blocks);
  DELTALEAF_TRY(start);
  const Run fresh{*start, blocks};
  Status filled = fill(fresh);
  space_.discard(filled ? std::exchange(run_, fresh) : fresh);
  return filled;
}

Status Reserve::fill(Run run) {
  const std::uint64_t step = std::clamp<std::uint64_t>(pool_.capacity() / kMiB, 4, 64);
  const Buffer buffer = Buffer::of_blocks(pool_, std::min(step, run.blocks));
  std::uint64_t counter = number(run.start) * kBlockSize;
  for (std::uint64_t done = 0; done < run.blocks; done += step) {
    const auto piece = buffer.span().first(std::min(step, run.blocks - done) * kBlockSize);
    for (char* to = piece.data(); to != piece.data() + piece.size();) {
      to = store(to, scatter(++counter));
    }
    DELTALEAF_TRY(disk_.write(run.start + done, piece, Content::metadata));
  }
  return {};
}

bool Reserve::release() {
  const std::lock_guard lock(mutex_);
  const Run held = std::exchange(run_, {});
  space_.discard(held);
  return !held.empty();
}

Run Reserve::run() {
  const std::lock_guard lock(mutex_);
  return run_;
}

}  // namespace deltaleaf::internal
