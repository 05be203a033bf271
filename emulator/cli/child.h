#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "volume/posix.h"

namespace deltaleaf::emu {

struct Pipe {
  Pipe();

  FileDescriptor read_end;
  FileDescriptor write_end;
};

/// A command in a child process that waits for start(). Forking before the mount keeps the mount's
/// descriptors and blocked signals from the command. If it is never started, it exits.
class Child {
 public:
  explicit Child(std::vector<std::string> command);

  void start();
  void send(int signal) const;
  /// As a shell gives it: the exit status, or 128 plus the signal. Nothing while it still runs.
  std::optional<int> status();
  int wait();

 private:
  std::optional<int> reap(int flags);

  Pipe gate_;
  pid_t pid_;
  std::optional<int> status_;
};

}  // namespace deltaleaf::emu
