#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

namespace deltaleaf::internal {

static_assert(std::endian::native == std::endian::little, "the formats are read by plain loads");

template <class T>
T load(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
char* store(char* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
  return to + sizeof value;
}

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

inline std::string_view view_of(std::span<const char> bytes) {
  return {bytes.data(), bytes.size()};
}

/// memcpy that is quick for the short strings that keys and values mostly are.
[[gnu::always_inline]] inline char* copy_bytes(char* to, std::string_view bytes) {
  const char* from = bytes.data();
  const std::size_t n = bytes.size();
  if (n > 32) {
    std::memcpy(to, from, n);
  } else if (n >= 16) {
    std::memcpy(to, from, 16);
    std::memcpy(to + n - 16, from + n - 16, 16);
  } else if (n >= 8) {
    std::memcpy(to, from, 8);
    std::memcpy(to + n - 8, from + n - 8, 8);
  } else if (n >= 4) {
    std::memcpy(to, from, 4);
    std::memcpy(to + n - 4, from + n - 4, 4);
  } else if (n > 0) {
    to[0] = from[0];
    to[n / 2] = from[n / 2];
    to[n - 1] = from[n - 1];
  }
  return to + n;
}

[[gnu::always_inline]] inline std::size_t common_prefix(std::string_view a, std::string_view b) {
  const std::size_t limit = std::min(a.size(), b.size());
  std::size_t n = 0;
  for (; n + 8 <= limit; n += 8) {
    const auto difference = load<std::uint64_t>(a.data() + n) ^ load<std::uint64_t>(b.data() + n);
    if (difference != 0) return n + static_cast<std::size_t>(std::countr_zero(difference)) / 8;
  }
  while (n < limit && a[n] == b[n]) ++n;
  return n;
}

/// Bytewise order: negative, zero or positive. Inline, as keys are too short to pay for a call.
inline int compare(std::string_view a, std::string_view b) {
  const std::size_t n = common_prefix(a, b);
  if (n == a.size() || n == b.size()) {
    return static_cast<int>(a.size() > n) - static_cast<int>(b.size() > n);
  }
  return static_cast<unsigned char>(a[n]) - static_cast<unsigned char>(b[n]);
}

/// `bytes` without its first `n`, which it must have.
inline std::string_view after(std::string_view bytes, std::size_t n) {
  return {bytes.data() + n, bytes.size() - n};
}

/// The first four bytes as a number that sorts as they do, padded with zeros.
inline std::uint32_t head_of(std::string_view key) {
  if (key.size() >= 4) return __builtin_bswap32(load<std::uint32_t>(key.data()));
  std::uint32_t head = 0;
  for (std::size_t i = 0; i < key.size(); ++i) {
    head |= std::uint32_t{static_cast<unsigned char>(key[i])} << (24 - 8 * i);
  }
  return head;
}

inline constexpr std::size_t kMaxVarintSize = 10;

constexpr std::size_t varint_size(std::uint64_t value) {
  return value < 0x80 ? 1 : (static_cast<std::size_t>(std::bit_width(value)) + 6) / 7;
}

inline char* store_varint(char* to, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) *to++ = static_cast<char>(value | 0x80);
  *to++ = static_cast<char>(value);
  return to;
}

/// For bytes that this process encoded. Stored bytes go through ByteReader.
inline std::uint64_t load_trusted_varint(const char*& from) {
  std::uint64_t value = static_cast<unsigned char>(*from++);
  if (value < 0x80) return value;
  value &= 0x7F;
  for (int shift = 7;; shift += 7) {
    const std::uint64_t byte = static_cast<unsigned char>(*from++);
    value |= (byte & 0x7F) << shift;
    if (byte < 0x80) return value;
  }
}

/// Reads untrusted bytes. Past the end it yields zeros and stays failed, so one check of ok() can
/// follow many reads.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes)
      : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] bool at_end() const { return next_ == end_; }

  void fail() {
    ok_ = false;
    next_ = end_;
  }

  std::string_view bytes(std::uint64_t n) {
    if (n > static_cast<std::size_t>(end_ - next_)) [[unlikely]] {
      fail();
      return {};
    }
    next_ += n;
    return {next_ - n, n};
  }

  template <class T>
  T fixed() {
    const std::string_view field = bytes(sizeof(T));
    return field.empty() ? T{} : load<T>(field.data());
  }

  std::uint64_t varint() {
    if (next_ != end_ && static_cast<unsigned char>(*next_) < 0x80) [[likely]] {
      return static_cast<unsigned char>(*next_++);
    }
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64 && next_ != end_; shift += 7) {
      const std::uint64_t byte = static_cast<unsigned char>(*next_++);
      value |= (byte & 0x7F) << shift;
      if (byte < 0x80) return value;
    }
    fail();
    return 0;
  }

  template <class T>
  T varint_up_to(T limit) {
    const std::uint64_t value = varint();
    if (value <= limit) return static_cast<T>(value);
    fail();
    return 0;
  }

 private:
  const char* next_;
  const char* end_;
  bool ok_ = true;
};

inline bool all_zero(std::string_view bytes) {
  return bytes.empty() ||
         (bytes[0] == 0 && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

}  // namespace deltaleaf::internal
