#include "cli/formats/line_reader.h"

#include <algorithm>
#include <cstring>

#include "cli/failure.h"

namespace deltaleaf::cli {
namespace {

constexpr std::size_t kBufferSize = 256 << 10;
constexpr std::string_view kBlanks = " \t";

std::string_view trim_end(std::string_view text) {
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

}  // namespace

std::string_view trim(std::string_view text) {
  text = trim_end(text);
  return text.empty() ? text : text.substr(text.find_first_not_of(kBlanks));
}

LineReader::LineReader(Input& input) : input_(input), buffer_(kBufferSize) {}

bool LineReader::refill() {
  std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  if (input_ended_ || end_ == buffer_.size()) return false;
  const std::size_t count = input_.read(std::span(buffer_).subspan(end_));
  end_ += count;
  input_ended_ = count == 0;
  return count > 0;
}

void LineReader::take_line() {
  const auto unread = [this] { return std::string_view(buffer_.data() + begin_, end_ - begin_); };
  std::size_t newline = unread().find('\n');
  for (std::size_t searched = unread().size(); newline == std::string_view::npos && refill();) {
    newline = unread().find('\n', std::exchange(searched, unread().size()));
  }
  terminated_ = newline != std::string_view::npos;
  complete_ = terminated_ || input_ended_;
  text_ = unread().substr(0, newline);
  if (complete_) begin_ += text_.size() + (terminated_ ? 1 : 0);
  if (text_.ends_with('\r')) text_.remove_suffix(1);
}

bool LineReader::next() {
  if (!complete_) fail("the line is too long");
  if (begin_ == end_ && !refill()) return false;
  take_line();
  ++number_;
  // Not on the first line alone, since joined files have one each. No dump holds it unescaped.
  if (text_.starts_with(kByteOrderMark)) text_.remove_prefix(kByteOrderMark.size());
  return true;
}

bool LineReader::next_nonblank() {
  while (next()) {
    if (!trimmed().empty()) return true;
  }
  return false;
}

void LineReader::require_next(std::string_view missing) {
  if (!next()) fail("the dump is cut short: it ends here, without " + std::string(missing));
}

std::string_view LineReader::trimmed() const { return trim(text_); }

void LineReader::decode_part(std::string_view part, Encoding encoding, std::string& out) const {
  out.clear();
  try {
    decode(part, encoding, out);
  } catch (const Failure& failure) {
    fail(failure.what());
  }
}

void LineReader::decode_rest(std::size_t column, Encoding encoding, std::size_t limit,
                             std::string& out) {
  out.clear();
  text_.remove_prefix(column);
  while (out.size() <= limit) {
    const std::string_view piece = encoding == Encoding::hex ? trim_end(text_) : text_;
    std::size_t used = 0;
    try {
      used = decode(piece, encoding, out, !complete_);
    } catch (const Failure& failure) {
      fail(failure.what());
    }
    if (complete_) return;
    begin_ = static_cast<std::size_t>(piece.data() - buffer_.data()) + used;
    if (begin_ == 0) fail("the line is too long");
    take_line();
  }
}

void LineReader::switch_to_pieces() {
  begin_ = static_cast<std::size_t>(text_.data() - buffer_.data());
}

std::string_view LineReader::next_piece() {
  if (begin_ == end_ && !refill()) return {};
  const char* const start = buffer_.data() + begin_;
  const char* const end = buffer_.data() + end_;
  const char* const found = std::find_if(start, end, is_line_break);
  const std::string_view piece(start, found == end ? end : found + 1);
  begin_ += piece.size();
  const bool completes_crlf = end_of_last_piece_ == '\r' && piece.front() == '\n';
  if (is_line_break(end_of_last_piece_) && !completes_crlf) ++number_;
  end_of_last_piece_ = piece.back();
  return piece;
}

std::string LineReader::located(std::string_view message) const {
  return located_at(number_, message);
}

std::string LineReader::located_at(std::uint64_t line, std::string_view message) const {
  return input_.name() + ", line " + std::to_string(line) + ": " + std::string(message);
}

void LineReader::fail(std::string_view message) const { throw Failure(located(message)); }

}  // namespace deltaleaf::cli
