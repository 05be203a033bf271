#pragma once

#include <sys/wait.h>
#include <unistd.h>

namespace deltaleaf::io_test {

/// Runs `body` in a forked child, and returns its wait status: 0 if `body` returned true.
template <class Body>
int status_of_child(Body body) {
  const pid_t child = ::fork();
  if (child == 0) ::_exit([&]() noexcept { return body() ? 0 : 1; }());
  int status = -1;
  ::waitpid(child, &status, 0);
  return status;
}

template <class Body>
bool holds_in_child(Body body) {
  return status_of_child(body) == 0;
}

}  // namespace deltaleaf::io_test
