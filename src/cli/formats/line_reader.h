#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/encoding.h"
#include "cli/streams.h"

namespace deltaleaf::cli {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Reads text line by line in fixed memory. It drops a BOM, and takes LF or CRLF.
class LineReader {
 public:
  explicit LineReader(Input& input);

  /// Moves to the next line. False at the end of the input.
  bool next();
  /// The same, past blank lines.
  bool next_nonblank();
  /// As next(), but the end of the input is an error that names what is missing.
  void require_next(std::string_view missing);

  /// The line without its ending. Of a line longer than the buffer, it is the start.
  [[nodiscard]] std::string_view text() const { return text_; }
  /// The same, without spaces and tabs around it.
  [[nodiscard]] std::string_view trimmed() const;
  /// False for a last line that has no ending. Of a long line, ask once it is decoded.
  [[nodiscard]] bool terminated() const { return terminated_; }

  /// Decodes a part of text() into `out`.
  void decode_part(std::string_view part, Encoding encoding, std::string& out) const;
  /// Decodes the line from `column` to its end, however far that is, and stops early once `out`
  /// holds more than `limit` bytes.
  void decode_rest(std::size_t column, Encoding encoding, std::size_t limit, std::string& out);

  /// Goes back to the start of text(). From then on, read with next_piece() alone.
  void switch_to_pieces();
  /// The exact bytes up to and including the next CR or LF, or fewer if the buffer ends first.
  /// It is empty only at the end of the input, and valid until the next call.
  std::string_view next_piece();

  [[nodiscard]] const Input& input() const { return input_; }
  [[nodiscard]] std::uint64_t number() const { return number_; }
  /// `message` after the input's name and the line's number.
  [[nodiscard]] std::string located(std::string_view message) const;
  [[nodiscard]] std::string located_at(std::uint64_t line, std::string_view message) const;
  [[noreturn]] void fail(std::string_view message) const;

 private:
  /// Makes text() what follows `begin_`, up to the end of the line or of the buffer.
  void take_line();
  bool refill();

  Input& input_;
  std::vector<char> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  bool input_ended_ = false;
  std::string_view text_;
  bool complete_ = true;
  bool terminated_ = true;
  std::uint64_t number_ = 0;
  char end_of_last_piece_ = 0;
};

std::string_view trim(std::string_view text);

inline bool is_line_break(char c) { return c == '\n' || c == '\r'; }

}  // namespace deltaleaf::cli
