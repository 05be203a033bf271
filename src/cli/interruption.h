#pragma once

#include <string>

namespace deltaleaf::cli {

/// Makes Ctrl-C, and the other signals that ask a program to end, first remove unfinished files.
void clean_up_on_signals();

/// While it lives, such a signal removes the file too. There is one at a time.
class RemovedOnSignal {
 public:
  explicit RemovedOnSignal(std::string path);
  RemovedOnSignal(const RemovedOnSignal&) = delete;
  RemovedOnSignal& operator=(const RemovedOnSignal&) = delete;
  ~RemovedOnSignal();

 private:
  std::string path_;
};

}  // namespace deltaleaf::cli
