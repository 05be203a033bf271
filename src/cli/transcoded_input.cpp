#include "cli/transcoded_input.h"

#include <algorithm>
#include <array>

#include "cli/failure.h"

namespace deltaleaf::cli {

TranscodedInput::TranscodedInput(const std::string& path, std::string encoding)
    : Input(path),
      encoding_(std::move(encoding)),
      converter_(iconv_open("UTF-8", encoding_.c_str())) {
  if (reinterpret_cast<std::intptr_t>(converter_) == -1) {
    throw Failure("--encoding: " + excerpt(encoding_) + " is unknown. 'iconv -l' lists the names");
  }
}

TranscodedInput::~TranscodedInput() { iconv_close(converter_); }

std::size_t TranscodedInput::read(std::span<char> buffer) {
  while (handed_out_ == converted_.size()) {
    if (!convert_more()) return 0;
  }
  const std::size_t count = converted_.copy(buffer.data(), buffer.size(), handed_out_);
  handed_out_ += count;
  return count;
}

bool TranscodedInput::convert_more() {
  // No encoding makes more UTF-8 of one byte than this.
  constexpr std::size_t kMostGrowth = 16;
  std::array<char, 16 << 10> piece{};
  const std::size_t count = Input::read(piece);
  if (count == 0 && !unconverted_.empty()) {
    fail_at_line("the file ends inside a character of " + encoding_);
  }
  unconverted_.append(piece.data(), count);
  converted_.resize(kMostGrowth * (unconverted_.size() + 1));
  handed_out_ = 0;

  char* from = unconverted_.data();
  std::size_t left = unconverted_.size();
  char* to = converted_.data();
  std::size_t room = converted_.size();
  // Given no input, iconv lets go of a letter that it held back in case an accent followed.
  const bool stopped =
      iconv(converter_, count > 0 ? &from : nullptr, &left, &to, &room) == SIZE_MAX;
  const bool invalid = stopped && errno != EINVAL;
  converted_.resize(converted_.size() - room);
  unconverted_.erase(0, unconverted_.size() - left);
  line_ += std::ranges::count(converted_, '\n');
  if (invalid) fail_at_line(excerpt(unconverted_.substr(0, 4)) + " is not " + encoding_);
  return count > 0 || !converted_.empty();
}

void TranscodedInput::fail_at_line(const std::string& cause) const {
  throw Failure(name() + ", line " + std::to_string(line_) + ": " + cause);
}

}  // namespace deltaleaf::cli
