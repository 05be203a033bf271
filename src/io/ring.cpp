#include "io/ring.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <thread>

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kDepth = 128;
// An entry's length has 32 bits. The rest of a longer transfer is finished like any short one.
constexpr std::size_t kMaxEntryBytes = std::size_t{1} << 30;
constexpr int kMaxRefusals = 100;
constexpr std::chrono::milliseconds kRefusalPause{1};

// Completions then wait for the thread's next kernel entry, and interrupt no other CPU.
#ifdef IORING_SETUP_COOP_TASKRUN
constexpr unsigned kPreferredFlags = IORING_SETUP_COOP_TASKRUN | IORING_SETUP_SUBMIT_ALL;
#else
constexpr unsigned kPreferredFlags = 0;
#endif

}  // namespace

std::unique_ptr<Ring> Ring::create(int fd) {
  std::unique_ptr<Ring> ring(new Ring);
  if (!ring->start(fd)) return nullptr;
  return ring;
}

bool Ring::start(int fd) {
  descriptor_ = Descriptor::made_by([this] {
    int result = io_uring_queue_init(kDepth, &ring_, kPreferredFlags);
    if (result == -EINVAL) result = io_uring_queue_init(kDepth, &ring_, 0);
    if (result != 0) return -1;
    // A child's copy of the mappings would keep the ring alive, and with it the file and its lock.
    if (io_uring_ring_dontfork(&ring_) == 0) return ring_.ring_fd;
    io_uring_queue_exit(&ring_);
    return -1;
  });
  // This feature came in Linux 5.6, together with the plain read and write operations.
  if (!descriptor_ || (ring_.features & IORING_FEAT_RW_CUR_POS) == 0) return false;
  registered_ = fd >= 0 && io_uring_register_files(&ring_, &fd, 1) == 0;
  return true;
}

Ring::~Ring() {
  if (!descriptor_) return;  // In a forked child, the mappings' addresses may be in other use.
  const OpeningScope no_fork;
  descriptor_.disown();
  io_uring_queue_exit(&ring_);
}

void Ring::release_file() {
  if (!registered_) return;
  while (io_uring_unregister_files(&ring_) == -EINTR) {
  }
}

bool Ring::run(int fd, Direction direction, std::span<Transfer> transfers) noexcept {
  std::size_t queued = 0;
  std::size_t finished = 0;
  for (int refusals = 0; finished < transfers.size();) {
    while (queued < transfers.size() && queued - finished < kDepth) {
      queue(registered_ ? 0 : fd, direction, transfers[queued++]);
    }
    // While more are to come, wake at half depth so that the device never runs dry.
    const std::size_t awaited = queued < transfers.size() ? kDepth / 2 : queued - finished;
    const int result = io_uring_submit_and_wait(&ring_, static_cast<unsigned>(awaited));
    finished += reap();
    if (result >= 0 || result == -EINTR) continue;
    if ((result != -EAGAIN && result != -EBUSY) || ++refusals > kMaxRefusals) {
      await_submitted(queued - finished);
      return false;
    }
    std::this_thread::sleep_for(kRefusalPause);
  }
  return true;
}

void Ring::queue(int fd, Direction direction, Transfer& transfer) {
  io_uring_sqe* entry = io_uring_get_sqe(&ring_);  // Never null: at most kDepth are unfinished.
  const bool reading = direction == Direction::read;
  if (transfer.pieces.size() == 1) {
    const auto length = static_cast<unsigned>(std::min(transfer.length, kMaxEntryBytes));
    io_uring_prep_rw(reading ? IORING_OP_READ : IORING_OP_WRITE, entry, fd,
                     transfer.pieces.front().iov_base, length, transfer.offset);
  } else {
    io_uring_prep_rw(reading ? IORING_OP_READV : IORING_OP_WRITEV, entry, fd,
                     transfer.pieces.data(), static_cast<unsigned>(transfer.pieces.size()),
                     transfer.offset);
  }
  io_uring_sqe_set_flags(entry, registered_ ? IOSQE_FIXED_FILE : 0);
  io_uring_sqe_set_data(entry, &transfer);
}

std::size_t Ring::reap() {
  unsigned head = 0;
  unsigned count = 0;
  io_uring_cqe* completion = nullptr;
  io_uring_for_each_cqe(&ring_, head, completion) {
    static_cast<Transfer*>(io_uring_cqe_get_data(completion))->outcome = completion->res;
    ++count;
  }
  io_uring_cq_advance(&ring_, count);
  return count;
}

void Ring::await_submitted(std::size_t unfinished) {
  // The kernel still uses the caller's memory for the entries that it took. It posts their
  // completions when this thread returns from any system call, so sleeping is enough.
  std::size_t in_flight = unfinished - io_uring_sq_ready(&ring_);
  while (in_flight > 0) {
    std::this_thread::sleep_for(kRefusalPause);
    in_flight -= reap();
  }
}

}  // namespace deltaleaf::internal
