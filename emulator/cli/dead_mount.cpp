#include "cli/dead_mount.h"

#include <mntent.h>
#include <sys/statvfs.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <memory>
#include <string_view>
#include <thread>

#include "cli/child.h"

namespace deltaleaf::emu {
namespace {

bool is_dead(const std::filesystem::path& directory) {
  struct statvfs unused{};
  return ::statvfs(directory.c_str(), &unused) != 0 && (errno == ENOTCONN || errno == ECONNABORTED);
}

bool is_our_mount(const std::filesystem::path& directory) {
  const auto close = [](FILE* file) { ::endmntent(file); };
  const std::unique_ptr<FILE, decltype(close)> table(::setmntent("/proc/self/mounts", "re"));
  while (const mntent* entry = table ? ::getmntent(table.get()) : nullptr) {
    if (directory == entry->mnt_dir && std::string_view(entry->mnt_type) == "fuse.deltaleaf-emu") {
      return true;
    }
  }
  return false;
}

}  // namespace

bool clear_dead_mount(const std::filesystem::path& directory) {
  if (!is_dead(directory)) return false;
  // The directory itself cannot be resolved any more.
  std::filesystem::path path = absolute(directory).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  path = canonical(path.parent_path()) / path.filename();
  if (!is_our_mount(path)) return false;
  // The server's own fusermount3 goes first, or it might take the next mount away.
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  if (!is_dead(path)) return true;
  Child helper({"fusermount3", "-u", "-z", "-q", "--", path.string()});
  helper.start();
  return helper.wait() == 0;
}

}  // namespace deltaleaf::emu
