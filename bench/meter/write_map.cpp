#include "meter/write_map.h"

#include <algorithm>
#include <utility>

namespace deltaleaf::bench {
namespace {

void merge_cells(WriteGrid& grid, std::size_t slices, std::size_t bins) {
  for (std::size_t slice = 0; slice < WriteGrid::kCells; ++slice) {
    for (std::size_t bin = 0; bin < WriteGrid::kCells; ++bin) {
      const std::uint64_t moved = std::exchange(grid.bytes[slice][bin], 0);
      grid.bytes[slice / slices][bin / bins] += moved;
    }
  }
  grid.seconds_per_slice *= real(slices);
  grid.bytes_per_bin *= bins;
}

}  // namespace

void WriteGrid::add(double seconds, std::uint64_t address, std::uint64_t size) {
  while (whole(seconds / seconds_per_slice) >= kCells) merge_cells(*this, 2, 1);
  while (address / bytes_per_bin >= kCells) merge_cells(*this, 1, 2);
  bytes[whole(seconds / seconds_per_slice)][address / bytes_per_bin] += size;
}

void WriteGrid::crop() {
  std::size_t slices = 0;
  std::size_t bins = 0;
  for (std::size_t slice = 0; slice < bytes.size(); ++slice) {
    for (std::size_t bin = 0; bin < bytes[slice].size(); ++bin) {
      if (bytes[slice][bin] == 0) continue;
      slices = slice + 1;
      bins = std::max(bins, bin + 1);
    }
  }
  bytes.resize(slices);
  for (std::vector<std::uint64_t>& slice : bytes) slice.resize(bins);
}

void WriteMap::allocate(Layout& file, std::uint64_t size) {
  while (file.size() * kPiece < size) {
    if (free_pieces_.empty()) free_pieces_.push(pieces_++);
    file.push_back(free_pieces_.top());
    free_pieces_.pop();
  }
}

void WriteMap::grow(Layout& file, std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  allocate(file, size);
}

void WriteMap::shrink(Layout& file, std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  for (; file.size() > divide_up(size, kPiece); file.pop_back()) free_pieces_.push(file.back());
}

void WriteMap::add_write(Layout& file, std::uint64_t offset, std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  const double now = seconds_since(start_);
  allocate(file, offset + size);
  while (size > 0) {
    const std::uint64_t part = std::min(size, kPiece - offset % kPiece);
    grid_.add(now, file[offset / kPiece] * kPiece, part);
    offset += part;
    size -= part;
  }
}

void WriteMap::restart() {
  const std::scoped_lock lock(mutex_);
  grid_ = {};
  start_ = Clock::now();
}

WriteGrid WriteMap::grid() const {
  const std::scoped_lock lock(mutex_);
  WriteGrid copy = grid_;
  copy.crop();
  return copy;
}

}  // namespace deltaleaf::bench
