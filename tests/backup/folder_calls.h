#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <set>
#include <string_view>

namespace deltaleaf::test {

/// While it lives, it sees this thread's calls on a folder of backups. The test program wraps those
/// functions, so the code under test needs no hook. A flush is only noted, which saves time.
struct FolderCalls {
  FolderCalls();
  FolderCalls(const FolderCalls&) = delete;
  FolderCalls& operator=(const FolderCalls&) = delete;
  ~FolderCalls();

  /// Called before each change and each flush. It returns the errno that the call fails with, or 0.
  std::function<int(std::string_view call)> before;
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_written = 0;
  /// The files that were written, and the files and folders that were flushed since.
  std::set<ino_t> unflushed;
  std::set<ino_t> flushed;
};

}  // namespace deltaleaf::test
