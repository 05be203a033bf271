#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

// Users' text files, however they were saved. A failure's message starts with the file's name.

namespace deltaleaf::bench {

/// Up to `limit` bytes from the start of a file or a pipe.
std::string read_file_start(const std::filesystem::path& path, std::uint64_t limit);

/// The whole file as decode_text() gives it. `too_long` ends the message for one of over `limit`
/// bytes.
std::string read_text_file(const std::filesystem::path& path, std::uint64_t limit,
                           std::string_view too_long = "");

/// Converts UTF-16 to UTF-8, drops a byte order mark, and refuses what is not text.
std::string decode_text(std::string bytes, const std::string& file);

/// Walks the lines of a text, which may end in LF, CRLF or CR.
class Lines {
 public:
  Lines(std::string_view text, std::string file) : rest_(text), file_(std::move(file)) {}

  /// False at the end.
  bool next();
  /// Without its ending.
  [[nodiscard]] std::string_view text() const { return line_; }
  [[nodiscard]] std::uint64_t number() const { return number_; }
  /// Such as "my.job:12".
  [[nodiscard]] std::string place() const { return file_ + ":" + std::to_string(number_); }

 private:
  std::string_view rest_;
  std::string file_;
  std::string_view line_;
  std::uint64_t number_ = 0;
};

}  // namespace deltaleaf::bench
