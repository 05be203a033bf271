#include "backup/folder_calls.h"

#include <sys/stat.h>

#include <cerrno>
#include <utility>

namespace deltaleaf::test {
namespace {

thread_local FolderCalls* watcher = nullptr;

// False if the call is to fail. What the hook itself does is not watched.
bool may_call(std::string_view call) {
  if (watcher == nullptr || !watcher->before) return true;
  FolderCalls* const calls = std::exchange(watcher, nullptr);
  const int error = calls->before(call);
  watcher = calls;
  if (error != 0) errno = error;
  return error == 0;
}

ino_t inode_of(int fd) {
  struct stat info{};
  ::fstat(fd, &info);
  return info.st_ino;
}

}  // namespace

FolderCalls::FolderCalls() { watcher = this; }
FolderCalls::~FolderCalls() { watcher = nullptr; }

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names.
extern "C" {

int __real_fsync(int fd);
int __real_mkdirat(int folder, const char* name, mode_t mode);
ssize_t __real_pread(int fd, void* to, size_t size, off_t offset);
int __real_renameat(int from_folder, const char* from, int to_folder, const char* to);
int __real_unlinkat(int folder, const char* name, int flags);
ssize_t __real_write(int fd, const void* from, size_t size);

int __wrap_fsync(int fd) {
  if (watcher == nullptr) return __real_fsync(fd);
  if (!may_call("fsync")) return -1;
  watcher->unflushed.erase(inode_of(fd));
  watcher->flushed.insert(inode_of(fd));
  return 0;
}

int __wrap_mkdirat(int folder, const char* name, mode_t mode) {
  return may_call("mkdirat") ? __real_mkdirat(folder, name, mode) : -1;
}

ssize_t __wrap_pread(int fd, void* to, size_t size, off_t offset) {
  const ssize_t count = __real_pread(fd, to, size, offset);
  if (watcher != nullptr && count > 0) watcher->bytes_read += count;
  return count;
}

int __wrap_renameat(int from_folder, const char* from, int to_folder, const char* to) {
  return may_call("renameat") ? __real_renameat(from_folder, from, to_folder, to) : -1;
}

int __wrap_unlinkat(int folder, const char* name, int flags) {
  return may_call("unlinkat") ? __real_unlinkat(folder, name, flags) : -1;
}

ssize_t __wrap_write(int fd, const void* from, size_t size) {
  const ssize_t count = may_call("write") ? __real_write(fd, from, size) : -1;
  if (watcher != nullptr && count > 0) {
    watcher->bytes_written += count;
    watcher->unflushed.insert(inode_of(fd));
  }
  return count;
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace deltaleaf::test
