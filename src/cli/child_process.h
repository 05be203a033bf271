#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <optional>
#include <string>
#include <vector>

#include "cli/streams.h"

namespace deltaleaf::cli {

/// Another program, found on the PATH, whose output this one reads. No shell is involved.
class ChildProcess {
 public:
  /// `captured` is the stream to read. With stdout, the program's errors reach the user, and with
  /// stderr, its stdout is dropped. `name` stands for the run in messages.
  ChildProcess(std::vector<std::string> command, std::string name, int captured = STDOUT_FILENO);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  /// Ends the program if it still runs.
  ~ChildProcess();

  Input& output() { return *output_; }
  /// Waits for the program, and says whether it exited with 0. Read all of its output first.
  [[nodiscard]] bool succeeded();

 private:
  std::optional<Input> output_;
  pid_t pid_ = 0;
};

}  // namespace deltaleaf::cli
