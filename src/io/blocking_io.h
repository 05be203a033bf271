#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "io/locked_file.h"
#include "io/transfer.h"

namespace deltaleaf::internal {

/// Moves bytes with pread and pwrite, and decides between direct and buffered I/O for the file.
class BlockingIo {
 public:
  BlockingIo(const LockedFile& file, bool want_direct);

  [[nodiscard]] bool direct() const { return direct_.load(std::memory_order_relaxed); }

  /// Moves all that `transfer.outcome` leaves undone, or reports the failure that it holds.
  Status finish(Direction direction, const Transfer& transfer);
  /// Moves a span whose memory is not aligned for direct I/O, through memory that is.
  Status bounce(Direction direction, const FileSpan& span);

 private:
  [[nodiscard]] std::int64_t attempt(Direction direction, const Transfer& transfer,
                                     std::size_t done) const;
  /// After a short read: true if it met the end of the file, and the rest is now zeros.
  Result<bool> pad_at_end_of_file(const Transfer& transfer, std::size_t done) const;
  [[nodiscard]] Error failure(Direction direction, std::uint64_t offset, int error_number) const;
  void use_page_cache();

  const LockedFile& file_;
  std::atomic<bool> direct_ = false;
};

}  // namespace deltaleaf::internal
