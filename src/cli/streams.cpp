#include "cli/streams.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "cli/failure.h"

namespace deltaleaf::cli {
namespace {

constexpr std::size_t kPieceSize = 64 << 10;

}  // namespace

Input::Input(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      fd_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                      : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (fd_ < 0) fail_with_errno("open", name_);
  struct stat status = {};
  if (fstat(fd_, &status) == 0 && S_ISREG(status.st_mode)) size_ = status.st_size;
}

Input::~Input() { close(fd_); }

std::size_t Input::read(std::span<char> buffer) {
  while (true) {
    const ssize_t count = ::read(fd_, buffer.data(), buffer.size());
    if (count >= 0) {
      bytes_read_ += count;
      return count;
    }
    if (errno != EINTR) fail_with_errno("read", name_);
  }
}

Output& Output::operator<<(std::string_view text) {
  buffer_ += text;
  if (buffer_.size() >= kPieceSize) flush();
  return *this;
}

Output& Output::encoded(std::string_view bytes, Encoding encoding) {
  while (!bytes.empty()) {
    std::size_t size = std::min(bytes.size(), kPieceSize);
    // A piece takes the rest of a UTF-8 sequence along.
    while (size < std::min(bytes.size(), kPieceSize + 3) && (bytes[size] & 0xC0) == 0x80) ++size;
    encode(bytes.substr(0, size), encoding, buffer_);
    bytes.remove_prefix(size);
    if (buffer_.size() >= kPieceSize) flush();
  }
  return *this;
}

void Output::flush() {
  print(buffer_);
  buffer_.clear();
}

void print(std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(STDOUT_FILENO, text.data(), text.size());
    if (count < 0 && errno != EINTR) fail_with_errno("write to", "standard output");
    if (count > 0) text.remove_prefix(count);
  }
}

}  // namespace deltaleaf::cli
