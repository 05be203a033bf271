#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "cli/encoding.h"

namespace deltaleaf::cli {

/// A file to read from start to end, or standard input for "-". Errors throw a Failure.
class Input {
 public:
  explicit Input(const std::string& path);
  /// Takes over an open descriptor, and calls it `name` in messages.
  Input(int fd, std::string name) : name_(std::move(name)), fd_(fd) {}
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  virtual ~Input();

  /// Returns 0 only at the end.
  virtual std::size_t read(std::span<char> buffer);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// 0 if it is unknown, as for a pipe.
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  std::string name_;
  int fd_;
  std::uint64_t size_ = 0;
  std::uint64_t bytes_read_ = 0;
};

/// Standard output, through a buffer of bounded size. A failed write throws a Failure.
class Output {
 public:
  Output& operator<<(std::string_view text);
  Output& encoded(std::string_view bytes, Encoding encoding);
  /// What is not flushed is dropped.
  void flush();

 private:
  std::string buffer_;
};

/// Writes one whole text to standard output.
void print(std::string_view text);

}  // namespace deltaleaf::cli
