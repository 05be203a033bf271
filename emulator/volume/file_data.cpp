#include "volume/file_data.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "drive/ledger.h"

namespace deltaleaf::emu {
namespace {

/// How many of `length` bytes from `offset` lie in the same block.
std::size_t length_in_block(std::uint64_t offset, std::uint64_t length) {
  return std::min<std::uint64_t>(length, kBlockSize - offset % kBlockSize);
}

}  // namespace

std::size_t FileData::read(std::uint64_t offset, std::span<std::byte> buffer) {
  if (offset >= size_) return 0;
  const std::size_t total = std::min<std::uint64_t>(buffer.size(), size_ - offset);
  bool reached_drive = false;
  for (std::size_t done = 0; done < total;) {
    const std::uint64_t position = offset + done;
    const std::uint64_t index = position / kBlockSize;
    const std::size_t length = length_in_block(position, total - done);
    Block contents;
    const std::uint32_t cost = load(index, contents);
    // A file system answers for a hole, and a page cache for an unsynced block.
    if (cost != 0 && !unsynced_.contains(index)) {
      count(count_read, cost);
      reached_drive = true;
    }
    std::memcpy(&buffer[done], &contents[position % kBlockSize], length);
    done += length;
  }
  if (reached_drive) count_request(&EmulatorCounters::reads);
  return total;
}

std::size_t FileData::write(std::uint64_t offset, std::span<const std::byte> data, bool direct) {
  if (offset > kMaxSize || data.size() > kMaxSize - offset) fail(EFBIG);
  std::size_t done = 0;
  try {
    while (done < data.size()) {
      const std::size_t length = length_in_block(offset + done, data.size() - done);
      write_in_block(offset + done, data.subspan(done, length));
      done += length;
      size_ = std::max(size_, offset + done);
    }
  } catch (const std::exception&) {
    if (done == 0) throw;
  }
  const std::uint64_t end = (offset + done + kBlockSize - 1) / kBlockSize;
  if (direct && !charge(offset / kBlockSize, end)) fail(ENOSPC);
  return done;
}

void FileData::resize(std::uint64_t size) {
  if (size > kMaxSize) fail(EFBIG);
  if (size < size_) punch_hole(size, kMaxSize - size);
  size_ = size;
}

void FileData::punch_hole(std::uint64_t offset, std::uint64_t length) {
  if (offset >= size_) return;
  const std::uint64_t end = offset + std::min(length, kMaxSize - offset);
  const std::uint64_t first_whole = (offset + kBlockSize - 1) / kBlockSize;
  const std::uint64_t end_whole = end / kBlockSize;
  zero_in_block(offset, std::min(end, first_whole * kBlockSize));
  if (first_whole > end_whole) return;
  zero_in_block(end_whole * kBlockSize, end);
  drop_blocks(first_whole, end_whole);
}

bool FileData::write_back() { return charge(0, EmulatedDrive::kMaxBlocks); }

void FileData::sync() {
  if (!write_back()) fail(ENOSPC);
  count_request(&EmulatorCounters::flushes);
}

void FileData::adopt(std::uint64_t index, const FileBlock& block) {
  if (!blocks_.emplace(index, block).second) return;
  count(count_replaced, 0U, block.cost);
  if (!drive_->flash) return;
  const Status status = drive_->flash->adopt(flash_start_ + index, {&block.cost, 1});
  if (!status) throw std::runtime_error("cannot load the image: " + status.error().message());
}

bool FileData::charge(std::uint64_t first, std::uint64_t end) {
  bool all_fit = true;
  std::vector<std::uint32_t> costs;
  for (auto next = unsynced_.lower_bound(first); next != unsynced_.end() && *next < end;) {
    const auto run = next;
    costs.clear();
    for (; next != unsynced_.end() && *next < end && *next == *run + costs.size(); ++next) {
      costs.push_back(blocks_.at(*next).cost);
    }
    if (drive_->flash && !drive_->flash->write(flash_start_ + *run, costs)) {
      all_fit = false;
      continue;
    }
    for (const std::uint32_t cost : costs) count(count_written, cost);
    count_request(&EmulatorCounters::writes);
    unsynced_.erase(run, next);
  }
  if (drive_->flash) count_flash(drive_->totals, *drive_->flash);
  return all_fit;
}

void FileData::count_request(std::uint64_t EmulatorCounters::* kind) {
  ++(counters_.*kind);
  ++(drive_->totals.*kind);
}

std::uint32_t FileData::load(std::uint64_t index, BlockBuffer contents) const {
  const auto found = blocks_.find(index);
  const FileBlock block = found == blocks_.end() ? FileBlock() : found->second;
  Block payload;
  if (!decompress(drive_->packing.codec, drive_->image.load(block.stored, payload), contents)) {
    fail(EIO);
  }
  return block.cost;
}

void FileData::store(std::uint64_t index, BlockView contents, std::uint64_t capacity) {
  const auto found = blocks_.find(index);
  const FileBlock old = found == blocks_.end() ? FileBlock() : found->second;
  const Compressed compressed = compress(drive_->packing, contents);
  if (!fits(drive_->totals, capacity, old.cost, compressed.cost)) fail(ENOSPC);
  blocks_.insert_or_assign(found, index,
                           FileBlock{drive_->image.store(compressed.payload), compressed.cost});
  drive_->image.release(old.stored);
  count(count_replaced, old.cost, compressed.cost);
  unsynced_.insert(index);
}

void FileData::write_in_block(std::uint64_t offset, std::span<const std::byte> data) {
  const std::uint64_t index = offset / kBlockSize;
  Block merged;
  if (data.size() < kBlockSize) {
    load(index, merged);
    std::memcpy(&merged[offset % kBlockSize], data.data(), data.size());
    data = merged;
  }
  store(index, data.first<kBlockSize>(), drive_->capacity());
}

void FileData::zero_in_block(std::uint64_t begin, std::uint64_t end) {
  if (begin == end) return;
  const std::uint64_t index = begin / kBlockSize;
  Block contents;
  load(index, contents);
  const std::span<std::byte> part = std::span(contents).subspan(begin % kBlockSize, end - begin);
  if (std::ranges::all_of(part, [](std::byte byte) { return byte == std::byte{0}; })) return;
  std::ranges::fill(part, std::byte{0});
  store(index, contents, /*capacity=*/0);  // Giving up data must work on a full drive.
}

void FileData::drop_blocks(std::uint64_t first, std::uint64_t end) {
  if (drive_->flash) drive_->flash->trim({flash_start_ + first, end - first});
  const auto from = blocks_.lower_bound(first);
  const auto to = blocks_.lower_bound(end);
  if (from == to) return;
  for (auto block = from; block != to; ++block) {
    drive_->image.release(block->second.stored);
    count(count_replaced, block->second.cost, 0U);
  }
  blocks_.erase(from, to);
  unsynced_.erase(unsynced_.lower_bound(first), unsynced_.lower_bound(end));
  count_request(&EmulatorCounters::trims);
}

}  // namespace deltaleaf::emu
