#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <queue>
#include <vector>

#include "util/numbers.h"

namespace deltaleaf::bench {

/// Host bytes by time and by address. It stays small by widening its cells.
struct WriteGrid {
  static constexpr std::size_t kCells = 64;

  double seconds_per_slice = 1.0 / 64;
  std::uint64_t bytes_per_bin = 64 * kKiB;
  /// Indexed by slice, then by bin.
  std::vector<std::vector<std::uint64_t>> bytes{kCells, std::vector<std::uint64_t>(kCells)};

  void add(double seconds, std::uint64_t address, std::uint64_t size);
  /// Drops the empty slices and bins at the ends.
  void crop();
};

/// Lays files out on one device as a first-fit file system would, and notes where writes land.
class WriteMap {
 public:
  /// The device's piece for each piece of one file. Only the WriteMap touches it.
  using Layout = std::vector<std::uint32_t>;

  /// Gives the file room for at least `size` bytes.
  void grow(Layout& file, std::uint64_t size);
  /// Takes back the room past `size`.
  void shrink(Layout& file, std::uint64_t size);
  void add_write(Layout& file, std::uint64_t offset, std::uint64_t size);

  /// Forgets the writes so far, and starts the clock anew.
  void restart();
  [[nodiscard]] WriteGrid grid() const;

 private:
  static constexpr std::uint64_t kPiece = 64 * kKiB;

  void allocate(Layout& file, std::uint64_t size);

  mutable std::mutex mutex_;
  std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> free_pieces_;
  std::uint32_t pieces_ = 0;
  Clock::time_point start_ = Clock::now();
  WriteGrid grid_;
};

}  // namespace deltaleaf::bench
