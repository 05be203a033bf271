#include "cli/commands.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <fstream>
#include <iostream>
#include <stdexcept>

#include "cli/child.h"
#include "cli/dead_mount.h"
#include "drive/mount_counters.h"
#include "mount/report.h"
#include "program/command_line.h"

namespace deltaleaf::emu {
namespace {

constexpr std::size_t kFilesListed = 12;
constexpr unsigned kGraceSeconds = 10;

class ReportPrinter {
 public:
  /// Opens the output at once, so that a bad path is refused before a long run.
  explicit ReportPrinter(ReportOptions options) : options_(std::move(options)) {
    if (options_.output.empty()) return;
    file_.open(options_.output);
    check();
  }

  void print(const std::string& json) {
    std::ostream& out = options_.output.empty() ? std::cout : file_;
    out << (options_.json ? json
                          : report_as_text(json, options_.all_files ? SIZE_MAX : kFilesListed));
    out.flush();
    check();
  }

 private:
  void check() const {
    const int code = errno;
    if (!file_) fail(code, "cannot write " + options_.output);
  }

  ReportOptions options_;
  std::ofstream file_;
};

std::string read_report(const std::filesystem::path& directory) {
  Result<std::string> report = read_mount_file(directory, kReportFileName);
  if (!report) throw std::runtime_error(report.error().message());
  return *std::move(report);
}

int serve_until_stopped(Mount& mount) {
  while (const std::optional<signalfd_siginfo> signal = mount.serve()) {
    if (signal->ssi_signo != SIGCHLD) break;
  }
  mount.finish();
  return program::kExitSuccess;
}

/// Lets go of the caller's terminal and pipes, or `$(deltaleaf-emu mount DIR)` would never end.
void detach(const FileDescriptor& log) {
  checked(::setsid(), "setsid");
  const FileDescriptor null(checked(::open("/dev/null", O_RDWR | O_CLOEXEC), "/dev/null"));
  checked(::dup2(null.get(), STDIN_FILENO), "dup2");
  checked(::dup2(null.get(), STDOUT_FILENO), "dup2");
  checked(::dup2(log.get(), STDERR_FILENO), "dup2");
}

std::string read_log(const FileDescriptor& log) {
  std::array<char, 8192> text{};
  const ssize_t size = checked(::pread(log.get(), text.data(), text.size(), 0), "pread");
  return {text.data(), static_cast<std::size_t>(size)};
}

void pass_on(const signalfd_siginfo& signal, const Child& child, bool& stopping) {
  // What the terminal sends reaches the command by itself.
  const bool from_terminal = signal.ssi_code == SI_KERNEL && signal.ssi_signo != SIGHUP;
  if (signal.ssi_signo == SIGALRM) {
    child.send(SIGKILL);
  } else if (signal.ssi_signo != SIGCHLD && !from_terminal) {
    child.send(static_cast<int>(signal.ssi_signo));
    if (!std::exchange(stopping, true)) ::alarm(kGraceSeconds);
  }
}

}  // namespace

int mount_in_foreground(const MountOptions& options) {
  clear_dead_mount(options.directory);
  Mount mount(options);
  return serve_until_stopped(mount);
}

int mount_in_background(const MountOptions& options) {
  clear_dead_mount(options.directory);
  const FileDescriptor log(checked(::memfd_create("log", MFD_CLOEXEC), "memfd_create"));
  Pipe ready;
  if (checked(::fork(), "fork") == 0) {
    detach(log);
    Mount mount(options);
    checked(::chdir("/"), "chdir");
    checked(::write(ready.write_end.get(), "", 1), "write");
    return serve_until_stopped(mount);
  }
  ready.write_end.close();
  char mounted = 0;
  if (::read(ready.read_end.get(), &mounted, 1) == 1) return program::kExitSuccess;
  ::wait(nullptr);  // The server writes why it failed as it exits.
  std::cerr << read_log(log);
  return program::kExitError;
}

int unmount(const std::filesystem::path& directory) {
  if (clear_dead_mount(directory)) return program::kExitSuccess;
  const std::filesystem::path image = image_in_report(read_report(directory));
  {
    // Save first: once it is unmounted, the server has nobody to report a failure to.
    const std::filesystem::path totals = directory / kTotalsFileName;
    const FileDescriptor file(checked(::open(totals.c_str(), O_RDONLY | O_CLOEXEC), "open"));
    checked(::fsync(file.get()), "it stays mounted, since the image cannot be saved");
  }
  Child helper({"fusermount3", "-u", "--", canonical(directory).string()});
  helper.start();
  if (helper.wait() != 0) throw std::runtime_error("cannot unmount " + directory.string());
  // The server holds the image's lock until it has finished.
  const FileDescriptor lock(::open(image.c_str(), O_RDONLY | O_CLOEXEC));
  if (lock.get() >= 0) checked(::flock(lock.get(), LOCK_SH), "cannot wait for the image");
  return program::kExitSuccess;
}

int print_stats(const std::filesystem::path& directory, const ReportOptions& report) {
  const std::string json = read_report(directory);
  ReportPrinter(report).print(json);
  return program::kExitSuccess;
}

int run_on_mount(const MountOptions& options, const std::vector<std::string>& command,
                 const ReportOptions& report) {
  if (command.empty()) throw std::invalid_argument("name a command: run DIR -- COMMAND...");
  clear_dead_mount(options.directory);
  Child child(command);
  ReportPrinter printer(report);
  Mount mount(options);
  child.start();
  bool stopping = false;
  while (!child.status()) {
    const std::optional<signalfd_siginfo> signal = mount.serve();
    pass_on(signal ? *signal : mount.next_signal(), child, stopping);
  }
  printer.print(json_report(mount.finish()));
  return child.wait();
}

}  // namespace deltaleaf::emu
