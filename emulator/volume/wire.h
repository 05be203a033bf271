#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace deltaleaf::emu {

/// The image's header and catalog are runs of LEB128 numbers and of texts led by their length.
class WireWriter {
 public:
  void number(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes_.push_back(static_cast<std::byte>(value | 0x80));
    bytes_.push_back(static_cast<std::byte>(value));
  }

  void text(std::string_view value) {
    number(value.size());
    for (const char letter : value) bytes_.push_back(static_cast<std::byte>(letter));
  }

  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

 private:
  std::vector<std::byte> bytes_;
};

struct DamagedImage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class WireReader {
 public:
  explicit WireReader(std::span<const std::byte> bytes) : rest_(bytes) {}

  template <class T = std::uint64_t>
  T number() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = std::to_integer<std::uint64_t>(take(1).front());
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return static_cast<T>(value);
    }
    throw DamagedImage("a number is too long");
  }

  std::string text() {
    const std::span<const std::byte> letters = take(number());
    return {reinterpret_cast<const char*>(letters.data()), letters.size()};
  }

 private:
  std::span<const std::byte> take(std::uint64_t count) {
    if (count > rest_.size()) throw DamagedImage("a record is cut short");
    const std::span<const std::byte> taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  std::span<const std::byte> rest_;
};

}  // namespace deltaleaf::emu
