#pragma once

#include <cerrno>
#include <string>
#include <string_view>
#include <utility>

#include "deltaleaf/status.h"

namespace deltaleaf::internal {

/// Owns a file descriptor. A negative one is none.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

/// "cannot <action> <path>: <the system's words>", with the code that fits `error_number`.
Error posix_error(int error_number, std::string_view action, const std::string& path);

/// Repeats a call that returns -1 and sets errno, for as long as signals interrupt it.
template <class Call>
auto retry_interrupted(Call call) {
  auto result = call();
  while (result == -1 && errno == EINTR) result = call();
  return result;
}

}  // namespace deltaleaf::internal
