#include "crash/child_process.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <utility>

#include "support/check.h"

namespace deltaleaf::test {

ChildProcess::ChildProcess(const std::function<void()>& body) : pid_(fork()) {
  require(pid_ >= 0, "fork works");
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    body();
  } catch (const std::exception& error) {
    std::cerr << "in the child process: " << error.what() << '\n';
    _exit(1);
  }
  _exit(0);
}

bool ChildProcess::succeeds() { return wait() == 0; }

bool ChildProcess::kill() {
  if (pid_ == 0) return false;
  ::kill(pid_, SIGKILL);
  const int status = wait();
  return WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
}

int ChildProcess::wait() {
  int status = -1;
  waitpid(std::exchange(pid_, 0), &status, 0);
  return status;
}

}  // namespace deltaleaf::test
