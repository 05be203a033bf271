#pragma once

#include <functional>
#include <stdexcept>
#include <string>

namespace deltaleaf::bench {

class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

/// Runs `work` in a forked process and returns its text. Its exception is thrown here, and a crash
/// becomes one. SIGINT, SIGTERM or SIGHUP ends the process and throws Interrupted.
std::string run_in_subprocess(const std::function<std::string()>& work);

}  // namespace deltaleaf::bench
