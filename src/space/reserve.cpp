#include "space/reserve.h"

#include "base/bytes.h"
#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

std::uint64_t ballast_at(std::uint64_t byte) { return scatter(byte + 1); }

}  // namespace

Status Reserve::keep(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t blocks = blocks_for(bytes);
  if (blocks >= 2 * run_.blocks || run_.blocks > 2 * blocks) return replace(blocks);
  if (maybe_hollow_) {
    DELTALEAF_TRY(fill(run_));
  }
  maybe_hollow_ = false;
  return {};
}

// Where there is room, but not in one piece, what the ballast lacks is kept free instead.
Status Reserve::replace(std::uint64_t blocks) {
  space_.keep_free(0);
  std::uint64_t size = blocks;
  Result<Address> start = space_.allocate(size);
  const bool has_room = space_.free_blocks() + run_.blocks >= blocks;
  while (failed_with(start.status(), ErrorCode::no_space) && has_room && size / 2 > run_.blocks) {
    start = space_.allocate(size /= 2);
  }
  if (start) {
    const Run fresh{*start, size};
    const Status filled = catch_bad_alloc([&] { return fill(fresh); });
    space_.discard(filled ? std::exchange(run_, fresh) : fresh);
    DELTALEAF_TRY(filled);
    maybe_hollow_ = false;
  } else if (start.error().code() != ErrorCode::no_space || !has_room || run_.empty()) {
    return start.status();
  }
  space_.keep_free(blocks - std::min(blocks, run_.blocks));
  return {};
}

Status Reserve::fill(Run run) {
  const std::uint64_t step = pool_.plan().transfer / kBlockSize;
  const Buffer buffer = Buffer::of_blocks(pool_, std::min(step, run.blocks));
  for (std::uint64_t done = 0; done < run.blocks; done += step) {
    const auto piece = buffer.span().first(std::min(step, run.blocks - done) * kBlockSize);
    const std::uint64_t place = number(run.start + done) * kBlockSize;
    for (std::size_t offset = 0; offset < piece.size(); offset += sizeof(std::uint64_t)) {
      store(piece.data() + offset, ballast_at(place + offset));
    }
    DELTALEAF_TRY(disk_.write(run.start + done, piece, Content::metadata));
  }
  return {};
}

void Reserve::release() {
  const std::lock_guard lock(mutex_);
  space_.keep_free(0);
  const Run held = std::exchange(run_, {});
  space_.discard(held);
  if (!held.empty()) releases_ += 1;
}

// A release trims it all at once, so its two ends tell.
bool Reserve::is_solid() {
  const std::lock_guard lock(mutex_);
  if (run_.empty()) return false;
  const Buffer block = Buffer::of_blocks(pool_, 1);
  const auto is_ballast = [&](Address address) {
    return disk_.read(address, block.span()) &&
           load<std::uint64_t>(block.data()) == ballast_at(number(address) * kBlockSize);
  };
  if (is_ballast(run_.start) && is_ballast(run_.start + (run_.blocks - 1))) return true;
  maybe_hollow_ = true;
  return false;
}

Run Reserve::run() {
  const std::lock_guard lock(mutex_);
  return run_;
}

}  // namespace deltaleaf::internal
