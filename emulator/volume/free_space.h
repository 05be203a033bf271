#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>

namespace deltaleaf::emu {

/// Bytes of the image file.
struct Slot {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// Hands out slots by best fit, and past the end where none fits.
class FreeSpace {
 public:
  explicit FreeSpace(std::uint64_t start) : end_(start) {}

  Slot allocate(std::uint64_t size);
  void release(Slot slot);
  /// Marks a slot as used, when loading. Call it in order of offset. False if it overlaps.
  [[nodiscard]] bool claim(Slot slot);

  /// Nothing from here on is in use.
  [[nodiscard]] std::uint64_t end() const { return end_; }

 private:
  void add_gap(std::uint64_t offset, std::uint64_t size);
  void remove_gap(std::uint64_t offset, std::uint64_t size);

  std::uint64_t end_;
  std::map<std::uint64_t, std::uint64_t> size_by_offset_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> by_size_;
};

}  // namespace deltaleaf::emu
