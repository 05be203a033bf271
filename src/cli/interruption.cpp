#include "cli/interruption.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <utility>

#include "io/temporary_name.h"

namespace deltaleaf::cli {
namespace {

std::atomic<const char*> unfinished_path = nullptr;

void clean_up_and_end(int number) {
  internal::remove_temporary_names();
  if (const char* path = unfinished_path.load()) ::unlink(path);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

void clean_up_on_signals() {
  struct sigaction action{};
  action.sa_handler = clean_up_and_end;
  sigfillset(&action.sa_mask);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU}) {
    struct sigaction before{};
    // One that is ignored, as under nohup, stays so.
    if (::sigaction(number, nullptr, &before) == 0 && before.sa_handler == SIG_DFL) {
      ::sigaction(number, &action, nullptr);
    }
  }
}

RemovedOnSignal::RemovedOnSignal(std::string path) : path_(std::move(path)) {
  unfinished_path = path_.c_str();
}

RemovedOnSignal::~RemovedOnSignal() { unfinished_path = nullptr; }

}  // namespace deltaleaf::cli
