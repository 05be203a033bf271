#pragma once

#include <sys/types.h>

#include <functional>

namespace deltaleaf::test {

/// A forked process that runs `body`, and exits with 0, or with 1 if that throws. It dies with its
/// parent, and with this object.
class ChildProcess {
 public:
  explicit ChildProcess(const std::function<void()>& body);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { kill(); }

  /// Waits for it, and says whether it exited with 0.
  [[nodiscard]] bool succeeds();
  /// Sends SIGKILL, and says whether that is what ended it.
  bool kill();

 private:
  int wait();

  pid_t pid_;
};

}  // namespace deltaleaf::test
