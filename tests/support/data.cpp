#include "support/data.h"

#include <array>

#include "deltaleaf/options.h"

namespace deltaleaf::test {
namespace {

/// Counts through all strings of four letters, the shortest first.
std::string awkward_key(std::uint64_t index) {
  constexpr std::array kLetters{'\0', '\x01', 'a', '\xff'};
  std::string key;
  for (std::uint64_t rest = index; rest > 0; rest = (rest - 1) / kLetters.size()) {
    key += kLetters.at((rest - 1) % kLetters.size());
  }
  if (index % 61 == 60) key.resize(kMaxKeySize, key.back());
  if (index % 7 == 6) key.resize(std::max<std::size_t>(key.size(), index % 90), key.front());
  return key;
}

std::string deep_key(std::uint64_t index) {
  constexpr std::uint64_t kGroupSize = 16;
  const std::uint64_t group = index / kGroupSize;
  std::string key = numbered_key(group).substr(5);
  key.resize(kMaxKeySize - 1 - group % 24, '.');
  key += static_cast<char>(index % kGroupSize * 17);
  return key;
}

std::string lengthy_key(std::uint64_t index) {
  constexpr std::array<std::size_t, 9> kSizes{255, 256, 257, 999, 1000, 1001, 1744, 1745, 3000};
  constexpr std::array kLetters{'\0', 'a', '\xff'};
  std::string key(index % 97 == 96 ? kMaxLongKeySize - 1 : kSizes.at(index % kSizes.size()), '.');
  index /= kSizes.size();
  for (const std::size_t turn : {1000, 999, 256, 255, 1743, 0, 2999}) {
    if (turn < key.size()) key[turn] = kLetters.at(index % kLetters.size());
    index /= kLetters.size();
  }
  return key;
}

std::size_t value_size(KeyShape shape, Random& random) {
  if (random.one_in(20)) return 0;
  if (shape == KeyShape::small) return random.below(random.one_in(10) ? 130 : 25);
  if (random.one_in(60)) return random.pick({1, 2, 4, 8, 16, 32}) * 1024 + random.below(3) - 1;
  if (random.one_in(25)) return random.below(5000);
  return random.below(shape == KeyShape::deep ? 900 : 200);
}

}  // namespace

std::string name_of(KeyShape shape) {
  if (shape == KeyShape::small) return "small";
  if (shape == KeyShape::lengthy) return "lengthy";
  return shape == KeyShape::awkward ? "awkward" : "deep";
}

std::string numbered_key(std::uint64_t number) {
  std::string key(sizeof number, '\0');
  for (auto byte = key.rbegin(); byte != key.rend(); ++byte, number >>= 8) {
    *byte = static_cast<char>(number);
  }
  return key;
}

std::uint64_t number_of(std::string_view key) {
  std::uint64_t number = 0;
  for (const char byte : key.substr(0, sizeof number)) {
    number = number << 8 | static_cast<unsigned char>(byte);
  }
  return number;
}

std::string shaped_key(KeyShape shape, std::uint64_t index) {
  if (shape == KeyShape::small) return numbered_key(index * 5).substr(4);
  if (shape == KeyShape::lengthy) return lengthy_key(index);
  return shape == KeyShape::awkward ? awkward_key(index) : deep_key(index);
}

std::string shaped_value(KeyShape shape, Random& random) {
  const std::size_t size = value_size(shape, random);
  // Zeros at the end of a record look like a log block's padding.
  std::string value = random.bytes(random.one_in(4) ? size / 2 : size);
  value.resize(size);
  return value;
}

std::string stamped_value(std::uint64_t stamp, std::size_t size) {
  std::string value;
  value.reserve(size + sizeof stamp);
  for (std::uint64_t word = stamp; value.size() < size; word = word * 0x5851f42d4c957f2d + 1) {
    value += numbered_key(word);
  }
  value.resize(size);
  return value;
}

std::string half_empty_value(std::uint64_t stamp, std::size_t size) {
  std::string value = stamped_value(stamp, size / 2);
  value.resize(size);
  return value;
}

}  // namespace deltaleaf::test
