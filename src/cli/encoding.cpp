#include "cli/encoding.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <cstdint>

#include "cli/failure.h"

namespace deltaleaf::cli {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";
constexpr std::size_t kEscapeSize = 3;

constexpr std::array<std::int16_t, 256> kDigitValues = [] {
  std::array<std::int16_t, 256> values{};
  values.fill(-1);
  for (std::int16_t digit = 0; digit < 16; ++digit) {
    values[static_cast<unsigned char>(kHexDigits[digit])] = digit;
    values[static_cast<unsigned char>("0123456789ABCDEF"[digit])] = digit;
  }
  return values;
}();

/// Negative unless both are hex digits.
int hex_pair(unsigned char high, unsigned char low) {
  return (kDigitValues[high] << 4) | kDigitValues[low];
}

void encode_hex(std::string_view bytes, std::string& out) {
  out.resize(out.size() + 2 * bytes.size());
  char* next = out.data() + out.size() - 2 * bytes.size();
  for (const unsigned char byte : bytes) {
    *next++ = kHexDigits[byte >> 4];
    *next++ = kHexDigits[byte & 15];
  }
}

struct Character {
  std::uint32_t code = 0;
  /// In bytes, and 0 if they are not UTF-8.
  std::size_t size = 0;

  [[nodiscard]] bool printable() const {
    const bool control = code < 0x20 || (code >= 0x7F && code < 0xA0);
    const bool breaks_or_reorders =
        (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return !control && !breaks_or_reorders;
  }
};

Character first_character(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes.front());
  if (lead < 0x80) return {lead, 1};
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size < 2 || size > 4 || size > bytes.size()) return {};
  std::uint32_t code = lead & (0x7FU >> size);
  for (const unsigned char byte : bytes.substr(1, size - 1)) {
    if ((byte & 0xC0) != 0x80) return {};
    code = (code << 6) | (byte & 0x3F);
  }
  constexpr std::array<std::uint32_t, 3> kLeast = {0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < kLeast[size - 2] || code > 0x10FFFF || surrogate) return {};
  return {code, size};
}

template <class Predicate>
bool is_utf8_of(std::string_view bytes, Predicate allowed) {
  while (!bytes.empty()) {
    const Character next = first_character(bytes);
    if (next.size == 0 || !allowed(next)) return false;
    bytes.remove_prefix(next.size);
  }
  return true;
}

std::size_t decode_hex(std::string_view text, std::string& out, bool more_follows) {
  const std::size_t count = text.size() / 2;
  out.resize(out.size() + count);
  char* const bytes = out.data() + out.size() - count;
  for (std::size_t i = 0; i < count; ++i) {
    const int byte = hex_pair(text[2 * i], text[2 * i + 1]);
    if (byte < 0) throw Failure(excerpt(text.substr(2 * i, 2)) + " is not a pair of hex digits");
    bytes[i] = static_cast<char>(byte);
  }
  if (text.size() % 2 != 0 && !more_follows) throw Failure("the number of hex digits is odd");
  return 2 * count;
}

std::size_t decode_escapes(std::string_view text, std::string& out, bool more_follows) {
  std::size_t used = 0;
  while (true) {
    const std::size_t backslash = std::min(text.find('\\', used), text.size());
    out += text.substr(used, backslash - used);
    const std::string_view escape = text.substr(backslash, kEscapeSize);
    if (escape.empty() || (more_follows && escape.size() < kEscapeSize)) return backslash;
    if (escape.starts_with("\\\\")) {
      out += '\\';
      used = backslash + 2;
      continue;
    }
    const int byte = escape.size() == kEscapeSize ? hex_pair(escape[1], escape[2]) : -1;
    if (byte < 0) {
      throw Failure("a backslash must be followed by two hex digits or another backslash, not " +
                    excerpt(escape.substr(1)));
    }
    out += static_cast<char>(byte);
    used = backslash + kEscapeSize;
  }
}

}  // namespace

void encode(std::string_view bytes, Encoding encoding, std::string& out) {
  if (encoding == Encoding::hex) {
    encode_hex(bytes, out);
    return;
  }
  while (!bytes.empty()) {
    const auto* const end = std::find_if(bytes.begin(), bytes.end(), [](unsigned char byte) {
      return byte < ' ' || byte > '~' || byte == '\\';
    });
    auto plain = static_cast<std::size_t>(end - bytes.begin());
    if (plain == 0 && encoding == Encoding::readable) {
      const Character next = first_character(bytes);
      if (next.size > 1 && next.printable()) plain = next.size;
    }
    if (plain > 0) {
      out += bytes.substr(0, plain);
    } else {
      out += '\\';
      encode_hex(bytes.substr(0, 1), out);
    }
    bytes.remove_prefix(std::max<std::size_t>(plain, 1));
  }
}

std::string readable(std::string_view bytes) {
  std::string text;
  encode(bytes, Encoding::readable, text);
  return text;
}

std::string excerpt(std::string_view bytes) {
  constexpr std::size_t kLongest = 60;
  return "'" + readable(bytes.substr(0, kLongest)) + (bytes.size() > kLongest ? "...'" : "'");
}

bool is_utf8(std::string_view bytes) {
  return is_utf8_of(bytes, [](Character /*any*/) { return true; });
}

bool is_printable(std::string_view bytes) {
  return is_utf8_of(bytes, [](Character next) {
    return next.printable() || next.code == '\t' || next.code == '\n' || next.code == '\r';
  });
}

bool is_hex(std::string_view text) {
  return text.size() % 2 == 0 &&
         std::ranges::all_of(text, [](unsigned char digit) { return kDigitValues[digit] >= 0; });
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::size_t decode(std::string_view text, Encoding encoding, std::string& out, bool more_follows) {
  return encoding == Encoding::hex ? decode_hex(text, out, more_follows)
                                   : decode_escapes(text, out, more_follows);
}

}  // namespace deltaleaf::cli
