#include "util/text_file.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <stdexcept>

#include "program/sizes.h"
#include "util/check.h"
#include "util/numbers.h"
#include "util/text.h"

namespace deltaleaf::bench {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

constexpr std::array<std::pair<std::string_view, const char*>, 4> kUnpackers = {
    {{"\x1F\x8B", "gzip -d"},
     {"\x28\xB5\x2F\xFD", "zstd -d"},
     {"\xFD\x37zXZ", "xz -d"},
     {"PK\x03\x04", "unzip"}}};

std::string line_at(std::string_view text, std::size_t position) {
  return std::to_string(std::ranges::count(text.substr(0, position), '\n') + 1);
}

std::string from_utf16(std::string bytes, const std::string& file) {
  std::string text(bytes.size() / 2 * 3, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
  ::iconv(converter, &in, &in_left, &out, &out_left);
  ::iconv_close(converter);
  text.resize(text.size() - out_left);
  if (in_left == 0) return text;
  throw std::invalid_argument(file + ":" + line_at(text, text.size()) + ": this is broken UTF-16");
}

}  // namespace

std::string read_file_start(const std::filesystem::path& path, std::uint64_t limit) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  while (file && bytes.size() < limit) {
    const std::size_t before = bytes.size();
    bytes.resize(std::min(before + kMiB, limit));
    file.read(bytes.data() + before, static_cast<std::streamsize>(bytes.size() - before));
    bytes.resize(before + static_cast<std::size_t>(file.gcount()));
  }
  if (!file.is_open() || file.bad()) throw_errno("cannot read " + quote(path.string()));
  return bytes;
}

std::string read_text_file(const std::filesystem::path& path, std::uint64_t limit,
                           std::string_view too_long) {
  const std::string file = printable(path.string());
  if (!std::filesystem::is_regular_file(path) || std::filesystem::file_size(path) <= limit) {
    std::string bytes = read_file_start(path, limit + 1);
    if (bytes.size() <= limit) return decode_text(std::move(bytes), file);
  }
  throw std::invalid_argument(file + ": it may hold up to " + program::format_size(limit) +
                              std::string(too_long));
}

std::string decode_text(std::string bytes, const std::string& file) {
  for (const auto& [start, command] : kUnpackers) {
    if (!bytes.starts_with(start)) continue;
    throw std::invalid_argument(file + ":1: it is compressed; unpack it with '" + command + "'");
  }
  // Windows tools save UTF-16 when asked for "Unicode".
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    bytes = from_utf16(std::move(bytes), file);
  }
  if (const std::size_t zero = bytes.find('\0'); zero != std::string::npos) {
    throw std::invalid_argument(file + ":" + line_at(bytes, zero) +
                                ": there is a zero byte, so it is not a text file in UTF-8");
  }
  if (bytes.starts_with(kByteOrderMark)) bytes.erase(0, kByteOrderMark.size());
  return bytes;
}

bool Lines::next() {
  if (rest_.empty()) return false;
  ++number_;
  line_ = {rest_.begin(),
           std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; })};
  rest_.remove_prefix(line_.size());
  while (rest_.starts_with("\r\r\n")) rest_.remove_prefix(1);
  rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest_.size()));
  // Files that were joined have one each.
  if (line_.starts_with(kByteOrderMark)) line_.remove_prefix(kByteOrderMark.size());
  return true;
}

}  // namespace deltaleaf::bench
