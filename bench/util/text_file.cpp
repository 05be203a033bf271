#include "util/text_file.h"

#include <fstream>
#include <stdexcept>

#include "util/check.h"
#include "util/numbers.h"
#include "util/text.h"

namespace deltaleaf::bench {

// Windows tools save UTF-16 when asked for "Unicode".
std::string to_utf8(std::string_view bytes) {
  const bool little_endian = bytes.starts_with("\xFF\xFE");
  if (!little_endian && !bytes.starts_with("\xFE\xFF")) return std::string(bytes);
  std::string text;
  for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
    const unsigned low = static_cast<unsigned char>(bytes[little_endian ? at : at + 1]);
    const unsigned high = static_cast<unsigned char>(bytes[little_endian ? at + 1 : at]);
    const unsigned code = high << 8 | low;
    if (code >= 0x800) text += static_cast<char>(0xE0 | code >> 12);
    if (code >= 0x80) text += static_cast<char>((code >= 0x800 ? 0x80 : 0xC0) | (code >> 6 & 0x3F));
    text += static_cast<char>(code < 0x80 ? code : 0x80 | (code & 0x3F));
  }
  return text;
}

std::string read_text_file(const std::filesystem::path& path, std::string_view kind) {
  const std::string name = printable(path.string());
  std::ifstream file(path, std::ios::binary);
  std::string bytes(kMiB + 1, '\0');
  file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  if (!file.is_open() || file.bad()) {
    throw_errno("cannot read " + std::string(kind) + " " + quote(path.string()));
  }
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  if (bytes.size() > kMiB) {
    throw std::invalid_argument(name + ": " + std::string(kind) + " may hold up to 1 MiB");
  }
  std::string text = to_utf8(bytes);
  if (text.find('\0') != std::string::npos) {
    throw std::invalid_argument(name + ": it is not a text file");
  }
  return text;
}

}  // namespace deltaleaf::bench
