#include "mount/mount.h"

#include <fcntl.h>
#include <poll.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <stdexcept>

namespace deltaleaf::emu {
namespace {

constexpr std::chrono::seconds kSavePeriod{30};
constexpr int kPollMilliseconds = 1000;

void require_fuse() {
  if (::access("/dev/fuse", R_OK | W_OK) == 0) return;
  const int code = errno;
  if (code == EACCES) fail(code, "FUSE is closed to this user; run as root. Cannot open /dev/fuse");
  fail(code,
       "FUSE is not available. Install the fuse3 package and run 'modprobe fuse'; give a container "
       "'--device /dev/fuse --cap-add SYS_ADMIN'. Cannot open /dev/fuse");
}

std::filesystem::path prepare_directory(const std::filesystem::path& directory) {
  require_fuse();
  std::error_code error;
  create_directories(directory, error);
  if (error) fail(error.value(), "cannot use " + directory.string() + " as a directory");
  if (read_mount_counters(directory)) {
    throw std::runtime_error(directory.string() + " is on a deltaleaf-emu mount already");
  }
  if (!is_empty(directory)) {
    throw std::runtime_error(directory.string() +
                             " is not empty, and the mount would hide its files");
  }
  return canonical(directory);
}

FileDescriptor take_over_signals() {
  // If SIGCHLD was inherited as ignored, no child could be waited for.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGCHLD, SIGALRM}) {
    struct sigaction inherited{};
    ::sigaction(number, nullptr, &inherited);
    // Under nohup, a hang-up stays ignored.
    if (number != SIGHUP || inherited.sa_handler != SIG_IGN) sigaddset(&signals, number);
  }
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return FileDescriptor(checked(::signalfd(-1, &signals, SFD_CLOEXEC), "signalfd"));
}

void negotiate(void* /*server*/, fuse_conn_info* connection) {
  // The kernel then truncates and clears set-id bits by ordinary requests, and keeps its cached
  // pages when a file's time changes.
  connection->want &= ~static_cast<unsigned>(FUSE_CAP_ATOMIC_O_TRUNC | FUSE_CAP_HANDLE_KILLPRIV |
                                             FUSE_CAP_AUTO_INVAL_DATA);
}

fuse_session* new_session(Server& server, bool allow_other) {
  fuse_lowlevel_ops operations{};
  operations.init = negotiate;
  add_name_requests(operations);
  add_data_requests(operations);

  std::string program = "deltaleaf-emu";
  std::string flags = "-ofsname=deltaleaf-emu,subtype=deltaleaf-emu";
  flags += ",default_permissions,noatime,auto_unmount";
  if (allow_other) flags += ",allow_other";
  std::array<char*, 3> words{program.data(), flags.data(), nullptr};
  fuse_args arguments = FUSE_ARGS_INIT(2, words.data());
  fuse_session* const session =
      fuse_session_new(&arguments, &operations, sizeof operations, &server);
  fuse_opt_free_args(&arguments);
  if (session == nullptr) throw std::runtime_error("libfuse cannot start");
  return session;
}

void end_session(fuse_session* session) {
  fuse_session_unmount(session);
  fuse_session_destroy(session);
}

}  // namespace

Mount::Mount(const MountOptions& options)
    : directory_(prepare_directory(options.directory)),
      signals_(take_over_signals()),
      volume_(options.volume),
      server_(volume_),
      session_(nullptr, end_session),
      next_save_(Clock::now() + kSavePeriod) {
  fuse_session* const session = new_session(server_, options.allow_other);
  if (fuse_session_mount(session, directory_.c_str()) != 0) {
    fuse_session_destroy(session);
    throw std::runtime_error("cannot mount " + directory_.string() +
                             ". Mounting needs fusermount3, from the fuse3 package, and in a "
                             "container '--cap-add SYS_ADMIN'");
  }
  session_.reset(session);
  // A request can be withdrawn between the poll and the read.
  checked(::fcntl(fuse_session_fd(session), F_SETFL, O_NONBLOCK), "fcntl");
}

Mount::~Mount() { std::free(buffer_.mem); }  // NOLINT(*-no-malloc): libfuse allocated it.

std::optional<signalfd_siginfo> Mount::serve() {
  while (fuse_session_exited(session_.get()) == 0) {
    std::array<pollfd, 2> sources{
        {{fuse_session_fd(session_.get()), POLLIN, 0}, {signals_.get(), POLLIN, 0}}};
    if (::poll(sources.data(), sources.size(), kPollMilliseconds) < 0 && errno != EINTR) {
      checked(-1, "poll");
    }
    if (sources[1].revents != 0) return next_signal();
    if (sources[0].revents != 0) serve_one();
    save_if_due();
  }
  return std::nullopt;
}

signalfd_siginfo Mount::next_signal() {
  signalfd_siginfo received{};
  checked(::read(signals_.get(), &received, sizeof received), "cannot read a signal");
  return received;
}

const Volume& Mount::finish() {
  // The last releases are still queued. A process that goes on writing must not hold this up.
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(1);
  while (fuse_session_exited(session_.get()) == 0 && Clock::now() < deadline && serve_one()) {
  }
  session_.reset();
  volume_.tree().write_back();
  volume_.save();
  return volume_;
}

bool Mount::serve_one() {
  const int size = fuse_session_receive_buf(session_.get(), &buffer_);
  if (size > 0) {
    fuse_session_process_buf(session_.get(), &buffer_);
  } else if (size != -EAGAIN && size != -EINTR) {
    fuse_session_exit(session_.get());
  }
  return size > 0;
}

void Mount::save_if_due() {
  if (Clock::now() < next_save_) return;
  try {
    volume_.save();
  } catch (const std::exception& error) {
    // The files are still readable, and a later save may find room.
    std::cerr << "deltaleaf-emu: " << error.what() << '\n';
  }
  next_save_ = Clock::now() + kSavePeriod;
}

}  // namespace deltaleaf::emu
