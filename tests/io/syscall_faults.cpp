// Fortified headers define pread inline, and this file defines its own.
#undef _FORTIFY_SOURCE

#include "io/syscall_faults.h"

#include <dlfcn.h>
#include <liburing.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <vector>

namespace deltaleaf::io_test {
namespace {

thread_local SyscallFaults* active = nullptr;

int take(std::deque<int>& errors) {
  if (errors.empty()) return 0;
  const int error = errors.front();
  errors.pop_front();
  return error;
}

ssize_t transfer(long number, int fd, const iovec* pieces, int count, off_t offset) {
  if (active != nullptr) {
    ++active->calls;
    if (const int error = take(active->call_errors); error != 0) {
      errno = error;
      return -1;
    }
    if (active->max_bytes) {
      const iovec cut{pieces->iov_base, std::min(pieces->iov_len, *active->max_bytes)};
      return ::syscall(number, fd, &cut, 1, offset, 0);
    }
  }
  return ::syscall(number, fd, pieces, count, offset, 0);
}

ssize_t transfer(long number, int fd, const void* memory, std::size_t length, off_t offset) {
  const iovec piece{const_cast<void*>(memory), length};
  return transfer(number, fd, &piece, 1, offset);
}

void shorten(io_uring_sqe& entry, std::size_t max_bytes) {
  if (entry.opcode == IORING_OP_READV || entry.opcode == IORING_OP_WRITEV) {
    entry.len = 1;
  } else {
    entry.len = std::min(entry.len, static_cast<unsigned>(max_bytes));
  }
}

int submit(io_uring* ring, unsigned awaited) {
  static const auto real = reinterpret_cast<int (*)(io_uring*, unsigned)>(
      ::dlsym(RTLD_NEXT, "io_uring_submit_and_wait"));
  if (active == nullptr) return real(ring, awaited);
  ++active->submissions;
  if (const int error = take(active->submit_errors); error != 0) return -error;
  for (unsigned index = ring->sq.sqe_head; index != ring->sq.sqe_tail; ++index) {
    ++active->ring_entries;
    if (active->max_bytes) shorten(ring->sq.sqes[index & *ring->sq.kring_mask], *active->max_bytes);
  }
  // Before a failure, return early as a signal makes it do, so that entries are left in flight.
  return real(ring, active->submit_errors.empty() ? awaited : 0);
}

}  // namespace

SyscallFaults::SyscallFaults() { active = this; }
SyscallFaults::~SyscallFaults() { active = nullptr; }

bool refuse_system_call(long number, int error, unsigned third_argument_bits) {
  std::vector<sock_filter> filter{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<unsigned>(number), 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, third_argument_bits, 0, third_argument_bits != 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | static_cast<unsigned>(error)),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

}  // namespace deltaleaf::io_test

using deltaleaf::io_test::submit;
using deltaleaf::io_test::transfer;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
extern "C" {
ssize_t pread(int fd, void* memory, size_t length, off_t offset) {
  return transfer(SYS_preadv, fd, memory, length, offset);
}
ssize_t pwrite(int fd, const void* memory, size_t length, off_t offset) {
  return transfer(SYS_pwritev, fd, memory, length, offset);
}
ssize_t preadv(int fd, const iovec* pieces, int count, off_t offset) {
  return transfer(SYS_preadv, fd, pieces, count, offset);
}
ssize_t pwritev(int fd, const iovec* pieces, int count, off_t offset) {
  return transfer(SYS_pwritev, fd, pieces, count, offset);
}
int io_uring_submit_and_wait(io_uring* ring, unsigned awaited) { return submit(ring, awaited); }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
