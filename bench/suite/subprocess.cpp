#include "suite/subprocess.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "util/check.h"

namespace deltaleaf::bench {
namespace {

constexpr std::array kStopSignals = {SIGINT, SIGTERM, SIGHUP};
constexpr int kWrongData = 71;
constexpr int kFailed = 72;

volatile std::sig_atomic_t running_child = 0;
volatile std::sig_atomic_t interrupted = 0;

// While it lives, a request to stop ends the child, so that the caller can clean up after it.
class StopHandler {
 public:
  explicit StopHandler(pid_t child) {
    running_child = child;
    for (std::size_t i = 0; i < kStopSignals.size(); ++i) {
      previous_[i] = std::signal(kStopSignals[i], [](int) {
        interrupted = 1;
        ::kill(running_child, SIGKILL);
      });
      if (previous_[i] == SIG_IGN) std::signal(kStopSignals[i], SIG_IGN);
    }
  }
  StopHandler(const StopHandler&) = delete;
  StopHandler& operator=(const StopHandler&) = delete;
  ~StopHandler() {
    for (std::size_t i = 0; i < kStopSignals.size(); ++i)
      std::signal(kStopSignals[i], previous_[i]);
  }

 private:
  std::array<void (*)(int), kStopSignals.size()> previous_{};
};

[[noreturn]] void be_child(const std::function<std::string()>& work, int pipe) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Whatever a library prints must not mix with the results.
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  std::string text;
  int status = 0;
  try {
    text = work();
  } catch (const std::exception& error) {
    text = error.what();
    status = dynamic_cast<const WrongData*>(&error) != nullptr ? kWrongData : kFailed;
  }
  std::FILE* const out = ::fdopen(pipe, "w");
  const bool sent = out != nullptr &&
                    std::fwrite(text.data(), 1, text.size(), out) == text.size() &&
                    std::fclose(out) == 0;
  ::_exit(sent ? status : 1);
}

std::string read_all(int pipe) {
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t got = 0; (got = ::read(pipe, buffer.data(), buffer.size())) != 0;) {
    if (got < 0 && errno != EINTR) break;
    if (got > 0) text.append(buffer.data(), static_cast<std::size_t>(got));
  }
  ::close(pipe);
  return text;
}

}  // namespace

std::string run_in_subprocess(const std::function<std::string()>& work) {
  std::array<int, 2> pipe{};
  if (::pipe2(pipe.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
  std::fflush(nullptr);
  const pid_t child = ::fork();
  if (child < 0) throw_errno("cannot start a process");
  if (child == 0) be_child(work, pipe[1]);
  ::close(pipe[1]);

  const StopHandler handler(child);
  std::string text = read_all(pipe[0]);
  int status = 0;
  while (::waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw_errno("cannot wait for the job's process");
  }
  if (interrupted != 0) throw Interrupted();
  if (WIFSIGNALED(status)) {
    throw std::runtime_error(std::string("its process died: ") + ::strsignal(WTERMSIG(status)));
  }
  switch (WEXITSTATUS(status)) {
    case 0: return text;
    case kWrongData: throw WrongData(text);
    case kFailed: throw std::runtime_error(text);
    default:
      throw std::runtime_error("its process exited with " + std::to_string(WEXITSTATUS(status)));
  }
}

}  // namespace deltaleaf::bench
