#pragma once

#include <sys/signalfd.h>

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>

#include "mount/request.h"

namespace deltaleaf::emu {

struct MountOptions {
  std::filesystem::path directory;
  VolumeOptions volume;
  bool allow_other = false;
};

/// A volume, mounted for as long as this lives. If the process dies, fusermount3 unmounts it.
/// It blocks SIGCHLD and the signals that end a process, and hands them to its owner.
class Mount {
 public:
  explicit Mount(const MountOptions& options);
  Mount(const Mount&) = delete;
  Mount& operator=(const Mount&) = delete;
  ~Mount();

  /// Serves requests until a signal comes, which it returns, or until it is unmounted.
  std::optional<signalfd_siginfo> serve();
  /// Waits for a signal without serving.
  signalfd_siginfo next_signal();
  /// Unmounts, charges what is still buffered, and saves the image.
  const Volume& finish();

 private:
  using Clock = std::chrono::steady_clock;

  /// False if no request waits.
  bool serve_one();
  void save_if_due();

  std::filesystem::path directory_;
  FileDescriptor signals_;
  Volume volume_;
  Server server_;
  std::unique_ptr<fuse_session, void (*)(fuse_session*)> session_;
  fuse_buf buffer_{};
  Clock::time_point next_save_;
};

}  // namespace deltaleaf::emu
