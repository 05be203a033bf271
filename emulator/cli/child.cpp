#include "cli/child.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <iostream>

#include "program/command_line.h"

namespace deltaleaf::emu {
namespace {

constexpr int kSignalStatusBase = 128;

[[noreturn]] void become(std::vector<std::string>& command, const FileDescriptor& gate) {
  char go = 0;
  if (::read(gate.get(), &go, 1) != 1) ::_exit(program::kExitError);

  // If the mount now covers the working directory, step onto the mount.
  std::error_code ignored;
  std::filesystem::current_path(std::filesystem::current_path(ignored), ignored);

  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  ::execvp(words[0], words.data());
  const int code = errno;
  std::cerr << "deltaleaf-emu: cannot run " << command[0] << ": "
            << std::generic_category().message(code) << '\n';
  ::_exit(program::kExitError);
}

}  // namespace

Pipe::Pipe() {
  std::array<int, 2> ends{};
  checked(::pipe2(ends.data(), O_CLOEXEC), "pipe");
  read_end = FileDescriptor(ends[0]);
  write_end = FileDescriptor(ends[1]);
}

Child::Child(std::vector<std::string> command) : pid_(checked(::fork(), "fork")) {
  if (pid_ != 0) return;
  gate_.write_end.close();
  become(command, gate_.read_end);
}

void Child::start() { checked(::write(gate_.write_end.get(), "", 1), "cannot start the command"); }

void Child::send(int signal) const {
  if (!status_) ::kill(pid_, signal);
}

std::optional<int> Child::status() { return reap(WNOHANG); }

int Child::wait() { return reap(0).value_or(program::kExitError); }

std::optional<int> Child::reap(int flags) {
  int raw = 0;
  if (!status_ && checked(::waitpid(pid_, &raw, flags), "waitpid") != 0) {
    status_ = WIFSIGNALED(raw) ? kSignalStatusBase + WTERMSIG(raw) : WEXITSTATUS(raw);
  }
  return status_;
}

}  // namespace deltaleaf::emu
