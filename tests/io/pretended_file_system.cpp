#include "io/pretended_file_system.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>

namespace deltaleaf::io_test {
namespace {

thread_local PretendedFileSystem* pretended = nullptr;

int answer_about_flags(unsigned long request, int& flags) {
  if (request == FS_IOC_GETFLAGS) {
    flags = pretended->flags;
  } else if (pretended->refusal == 0) {
    pretended->flags = flags;
  } else {
    errno = pretended->refusal;
    return -1;
  }
  return 0;
}

}  // namespace

PretendedFileSystem::PretendedFileSystem(std::uint32_t magic_number) : magic(magic_number) {
  pretended = this;
}
PretendedFileSystem::~PretendedFileSystem() { pretended = nullptr; }

}  // namespace deltaleaf::io_test

using deltaleaf::io_test::answer_about_flags;
using deltaleaf::io_test::pretended;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
extern "C" {
int fstatfs(int fd, struct statfs* info) noexcept {
  if (::syscall(SYS_fstatfs, fd, info) != 0) return -1;
  if (pretended != nullptr) {
    info->f_type = pretended->magic;
    info->f_bsize = pretended->block_size;
  }
  return 0;
}
int fstat(int fd, struct stat* info) noexcept {
  if (::syscall(SYS_fstat, fd, info) != 0) return -1;
  if (pretended != nullptr && pretended->file_block_size) {
    info->st_blksize = *pretended->file_block_size;
  }
  return 0;
}
int ioctl(int fd, unsigned long request, ...) noexcept {
  std::va_list rest;
  va_start(rest, request);
  void* const argument = va_arg(rest, void*);
  va_end(rest);
  if (pretended != nullptr && (request == FS_IOC_GETFLAGS || request == FS_IOC_SETFLAGS)) {
    return answer_about_flags(request, *static_cast<int*>(argument));
  }
  return static_cast<int>(::syscall(SYS_ioctl, fd, request, argument));
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
