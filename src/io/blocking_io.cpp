#include "io/blocking_io.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <thread>

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kSectorSize = 512;
constexpr std::size_t kBounceBlocks = 32;
// A device that makes no progress for about two seconds has failed.
constexpr int kMaxStalls = 2000;
constexpr std::chrono::milliseconds kStallPause{1};

struct alignas(kBlockSize) AlignedBlock {
  std::array<std::byte, kBlockSize> bytes;
};

bool set_flag(int fd, int flag, bool on) {
  const int flags = ::fcntl(fd, F_GETFL);
  return flags >= 0 && ::fcntl(fd, F_SETFL, on ? flags | flag : flags & ~flag) == 0;
}

/// Errors of a ring entry that say nothing of the device, so a plain call may still succeed.
bool may_succeed_without_ring(std::int64_t error) {
  return error == EINTR || error == EAGAIN || error == ECANCELED || error == EINVAL ||
         error == EOPNOTSUPP || error == ENOMEM;
}

/// The unfinished part of the piece that holds byte `done` of the transfer.
iovec piece_at(const Transfer& transfer, std::size_t done) {
  for (const iovec& piece : transfer.pieces) {
    if (done < piece.iov_len) {
      return {static_cast<std::byte*>(piece.iov_base) + done, piece.iov_len - done};
    }
    done -= piece.iov_len;
  }
  return {};
}

}  // namespace

BlockingIo::BlockingIo(const LockedFile& file, bool want_direct) : file_(file) {
  // Otherwise each read that follows a write updates the inode. Only the file's owner may ask.
  set_flag(file_.fd(), O_NOATIME, true);
  if (want_direct && set_flag(file_.fd(), O_DIRECT, true)) {
    direct_ = true;
  } else {
    use_page_cache();
  }
}

void BlockingIo::use_page_cache() {
  set_flag(file_.fd(), O_DIRECT, false);
  direct_ = false;
  // After a failed flush, cached pages may be marked clean and hold bytes that never reached the
  // disk. Dirty pages stay, and the next flush writes them or reports why it cannot.
  ::posix_fadvise(file_.fd(), 0, 0, POSIX_FADV_DONTNEED);
  ::posix_fadvise(file_.fd(), 0, 0, POSIX_FADV_RANDOM);  // Scans do their own reading ahead.
}

Status BlockingIo::finish(Direction direction, const Transfer& transfer) {
  if (transfer.outcome < 0 && !may_succeed_without_ring(-transfer.outcome)) {
    return failure(direction, transfer.offset, static_cast<int>(-transfer.outcome));
  }
  std::size_t done = static_cast<std::size_t>(std::max<std::int64_t>(transfer.outcome, 0));
  for (int stalls = 0; done < transfer.length;) {
    const bool was_direct = direct();
    const std::size_t from = was_direct ? done / kSectorSize * kSectorSize : done;
    const std::int64_t moved = attempt(direction, transfer, from);
    if (moved == -EINTR) continue;
    if (moved == -EINVAL && was_direct) {
      use_page_cache();  // Some file systems accept O_DIRECT, and then refuse the I/O.
      continue;
    }
    if (moved < 0 && moved != -EAGAIN) {
      return failure(direction, transfer.offset + from, static_cast<int>(-moved));
    }
    const std::size_t reached = from + static_cast<std::size_t>(std::max<std::int64_t>(moved, 0));
    if (direction == Direction::read && moved >= 0 && reached < transfer.length) {
      const Result<bool> ended = pad_at_end_of_file(transfer, reached);
      if (!ended || *ended) return ended.status();
    }
    stalls = reached > done ? 0 : stalls + 1;
    if (stalls > kMaxStalls) return failure(direction, transfer.offset + from, EAGAIN);
    if (stalls > 1) std::this_thread::sleep_for(kStallPause);
    done = std::max(done, reached);
  }
  return {};
}

std::int64_t BlockingIo::attempt(Direction direction, const Transfer& transfer,
                                 std::size_t done) const {
  const auto offset = static_cast<off_t>(transfer.offset + done);
  const bool reading = direction == Direction::read;
  ssize_t moved = 0;
  if (done == 0 && transfer.pieces.size() > 1) {
    const auto count = static_cast<int>(transfer.pieces.size());
    moved = reading ? ::preadv(file_.fd(), transfer.pieces.data(), count, offset)
                    : ::pwritev(file_.fd(), transfer.pieces.data(), count, offset);
  } else {
    const iovec piece = piece_at(transfer, done);
    moved = reading ? ::pread(file_.fd(), piece.iov_base, piece.iov_len, offset)
                    : ::pwrite(file_.fd(), piece.iov_base, piece.iov_len, offset);
  }
  return moved < 0 ? -errno : moved;
}

Result<bool> BlockingIo::pad_at_end_of_file(const Transfer& transfer, std::size_t done) const {
  const Result<std::uint64_t> length = file_.length();
  if (!length) return length.status();
  if (transfer.offset + done < *length) return false;
  const std::size_t missing = transfer.length - done;
  if (missing >= kBlockSize) {
    return Error(ErrorCode::corruption, file_.path() + " was cut to " + std::to_string(*length) +
                                            " bytes while it was open");
  }
  std::memset(piece_at(transfer, done).iov_base, 0, missing);
  return true;
}

Status BlockingIo::bounce(Direction direction, const FileSpan& span) {
  const std::size_t length = span.memory.iov_len;
  std::vector<AlignedBlock> aligned(std::min(kBounceBlocks, length / kBlockSize));
  for (std::size_t done = 0; done < length;) {
    const iovec piece{aligned.data(), std::min(length - done, aligned.size() * kBlockSize)};
    std::byte* const caller = static_cast<std::byte*>(span.memory.iov_base) + done;
    if (direction == Direction::write) std::memcpy(piece.iov_base, caller, piece.iov_len);
    Status moved = finish(direction, {span.offset + done, piece.iov_len, {&piece, 1}});
    if (!moved) return moved;
    if (direction == Direction::read) std::memcpy(caller, piece.iov_base, piece.iov_len);
    done += piece.iov_len;
  }
  return {};
}

Error BlockingIo::failure(Direction direction, std::uint64_t offset, int error_number) const {
  const std::string verb = direction == Direction::read ? "read" : "write";
  return posix_error(error_number, verb + " block " + std::to_string(offset / kBlockSize) + " of",
                     file_.path());
}

}  // namespace deltaleaf::internal
