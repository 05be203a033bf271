#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace deltaleaf::bench {

/// Many short strings in one allocation.
class Strings {
 public:
  void add(std::string_view text) {
    bytes_ += text;
    ends_.push_back(bytes_.size());
  }

  [[nodiscard]] std::string_view operator[](std::size_t index) const {
    const std::size_t begin = index == 0 ? 0 : ends_[index - 1];
    return {bytes_.data() + begin, ends_[index] - begin};
  }
  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  [[nodiscard]] std::size_t bytes() const { return bytes_.size(); }

 private:
  std::string bytes_;
  std::vector<std::size_t> ends_;
};

/// The user's own values. There is at least one, and not all are empty.
struct ValueSample {
  std::string file;
  /// One of `lines`, `jsonl`, `records` and `dump`.
  std::string format;
  Strings values;
  /// Changes when the values do, so that an old result is not taken for a new one.
  std::uint64_t digest = 0;
};

}  // namespace deltaleaf::bench
