#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace deltaleaf::emu {

// The volume and the program report failures by exception. A FUSE request answers with its errno.

[[noreturn]] inline void fail(int code, const std::string& what = {}) {
  throw std::system_error(code, std::generic_category(), what);
}

/// Returns a system call's result, or throws its errno.
template <class T>
T checked(T result, const char* what) {
  if (result < 0) {
    const int code = errno;
    fail(code, what);
  }
  return result;
}

class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int fd) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor() {
    if (fd_ >= 0) ::close(fd_);
  }

  [[nodiscard]] int get() const { return fd_; }
  void close() { *this = FileDescriptor(); }

 private:
  int fd_ = -1;
};

}  // namespace deltaleaf::emu
