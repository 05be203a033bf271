#include "volume/free_space.h"

#include <iterator>

namespace deltaleaf::emu {
namespace {

// Keeps gaps that nothing could fill out of the lists.
constexpr std::uint64_t kGranule = 32;

std::uint64_t rounded(std::uint64_t size) { return (size + kGranule - 1) / kGranule * kGranule; }

}  // namespace

Slot FreeSpace::allocate(std::uint64_t size) {
  const std::uint64_t needed = rounded(size);
  const auto gap = by_size_.lower_bound({needed, 0});
  if (gap == by_size_.end()) return {std::exchange(end_, end_ + needed), size};
  const auto [gap_size, offset] = *gap;
  remove_gap(offset, gap_size);
  add_gap(offset + needed, gap_size - needed);
  return {offset, size};
}

void FreeSpace::release(Slot slot) {
  if (slot.size == 0) return;
  std::uint64_t begin = slot.offset;
  std::uint64_t end = begin + rounded(slot.size);
  if (const auto next = size_by_offset_.find(end); next != size_by_offset_.end()) {
    end += next->second;
    remove_gap(next->first, next->second);
  }
  if (const auto next = size_by_offset_.lower_bound(begin); next != size_by_offset_.begin()) {
    if (const auto [offset, size] = *std::prev(next); offset + size == begin) {
      begin = offset;
      remove_gap(offset, size);
    }
  }
  if (end == end_) {
    end_ = begin;
  } else {
    add_gap(begin, end - begin);
  }
}

bool FreeSpace::claim(Slot slot) {
  if (slot.size == 0) return true;
  if (slot.offset < end_) return false;
  add_gap(end_, slot.offset - end_);
  end_ = slot.offset + rounded(slot.size);
  return true;
}

void FreeSpace::add_gap(std::uint64_t offset, std::uint64_t size) {
  if (size == 0) return;
  size_by_offset_.emplace(offset, size);
  by_size_.emplace(size, offset);
}

void FreeSpace::remove_gap(std::uint64_t offset, std::uint64_t size) {
  size_by_offset_.erase(offset);
  by_size_.erase({size, offset});
}

}  // namespace deltaleaf::emu
