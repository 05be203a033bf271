#pragma once

#include <cstddef>
#include <deque>
#include <optional>

namespace deltaleaf::io_test {

/// While it lives, it disturbs and counts this thread's pread, pwrite and io_uring submissions.
/// The test program replaces those functions, so the code under test needs no hook.
struct SyscallFaults {
  SyscallFaults();
  SyscallFaults(const SyscallFaults&) = delete;
  SyscallFaults& operator=(const SyscallFaults&) = delete;
  ~SyscallFaults();

  /// One errno for each of the next plain calls, or submissions. 0 lets that one through.
  std::deque<int> call_errors;
  std::deque<int> submit_errors;
  /// No call or ring entry moves more bytes than this.
  std::optional<std::size_t> max_bytes;

  int calls = 0;
  int submissions = 0;
  int ring_entries = 0;
};

/// Makes the kernel answer this thread's system call with an error for good, as a container does.
/// Applies only if the call's third argument has one of `third_argument_bits`, when any are given.
bool refuse_system_call(long number, int error, unsigned third_argument_bits = 0);

}  // namespace deltaleaf::io_test
