#pragma once

#include <liburing.h>

#include <cstddef>
#include <memory>
#include <span>

#include "io/descriptor.h"
#include "io/transfer.h"

namespace deltaleaf::internal {

/// One io_uring, used by one thread at a time.
class Ring {
 public:
  /// Null where the kernel refuses io_uring, or is too old to read and write through it.
  /// It serves only `fd`, or with -1 any file.
  static std::unique_ptr<Ring> create(int fd);

  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring();

  /// Sets each transfer's outcome, and returns with none in flight.
  /// False if the kernel stopped taking entries: the ring is then of no more use.
  bool run(int fd, Direction direction, std::span<Transfer> transfers) noexcept;

  /// The kernel dismantles a closed ring in the background. This lets go of the file at once, so
  /// that a block device can be claimed again.
  void release_file();

 private:
  Ring() = default;

  bool start(int fd);
  void queue(int fd, Direction direction, Transfer& transfer);
  /// Records the outcomes that have arrived, and counts them.
  std::size_t reap();
  void await_submitted(std::size_t unfinished);

  io_uring ring_{};
  Descriptor descriptor_;
  bool registered_ = false;
};

}  // namespace deltaleaf::internal
