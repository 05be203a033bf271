#include "workload/records.h"

#include <endian.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "util/numbers.h"

namespace deltaleaf::bench {
namespace {

constexpr std::size_t kWord = sizeof(std::uint64_t);
constexpr std::string_view kYcsbPrefix = "user";
constexpr std::size_t kMaxYcsbKey = 24;

// These keep a record's sizes, key and value independent of each other.
constexpr std::uint64_t kKeySizeSalt = 0x1000;
constexpr std::uint64_t kValueSizeSalt = 0x2000;
constexpr std::uint64_t kKeySalt = 0x3000;
constexpr std::uint64_t kValueSalt = 0x4000;

void fill_random(char* out, std::size_t size, Random& random) {
  for (; size >= kWord; size -= kWord, out += kWord) {
    const std::uint64_t word = random.next();
    std::memcpy(out, &word, kWord);
  }
  for (std::uint64_t word = random.next(); size > 0; --size, word >>= 8) {
    *out++ = static_cast<char>(word);
  }
}

}  // namespace

RecordMaker::RecordMaker(const DataSpec& spec)
    : spec_(spec),
      key_sizes_(spec.key_size),
      value_sizes_(spec.value_size),
      key_(std::max<std::size_t>(spec.key_size.max, kMaxYcsbKey), '\0'),
      value_(spec.value_size.max, '\0') {
  if (spec.key_format == KeyFormat::ycsb) kYcsbPrefix.copy(key_.data(), kYcsbPrefix.size());
}

std::size_t RecordMaker::size_of(const RangeSampler& sizes, std::uint64_t record,
                                 std::uint64_t salt) const {
  Random random(spec_.seed ^ scramble(salt), record);
  return sizes.draw(random);
}

std::size_t RecordMaker::value_size(std::uint64_t record) const {
  if (value_sizes_.fixed()) return spec_.value_size.min;
  return size_of(value_sizes_, record, kValueSizeSalt);
}

std::string_view RecordMaker::key(std::uint64_t record) {
  char* const out = key_.data();
  if (spec_.key_format == KeyFormat::ycsb) {
    return {out, std::to_chars(out + kYcsbPrefix.size(), out + kMaxYcsbKey, ycsb_hash(record)).ptr};
  }
  const std::size_t size =
      key_sizes_.fixed() ? spec_.key_size.min : size_of(key_sizes_, record, kKeySizeSalt);
  if (spec_.key_format == KeyFormat::random) {
    // The first word differs for every record, so the keys do.
    Random random(spec_.seed ^ scramble(kKeySalt), record);
    fill_random(out, size, random);
  } else {
    const std::size_t digits = std::min<std::size_t>(spec_.key_size.min, kWord);
    const std::uint64_t number = htobe64(record << (8 * (kWord - digits)));
    std::memcpy(out, &number, kWord);
  }
  return {out, size};
}

void RecordMaker::fill_field(std::size_t size, std::uint64_t field, Random& random) {
  std::size_t begin = 0;
  std::size_t end = size;
  if (spec_.fields > 1) {
    begin = size * field / spec_.fields;
    end = size * (field + 1) / spec_.fields;
  }
  const std::size_t zeros = whole(real(end - begin) * spec_.compressibility + 1e-6);
  fill_random(value_.data() + begin, end - begin - zeros, random);
  std::memset(value_.data() + end - zeros, 0, zeros);
}

std::string_view RecordMaker::fresh_value(std::uint64_t record, Random& random) {
  const std::size_t size = value_size(record);
  for (std::uint64_t field = 0; field < spec_.fields; ++field) fill_field(size, field, random);
  return {value_.data(), size};
}

std::string_view RecordMaker::loaded_value(std::uint64_t record) {
  Random random(spec_.seed ^ scramble(kValueSalt), record);
  return fresh_value(record, random);
}

std::string_view RecordMaker::changed_value(std::string_view value, Random& random) {
  const std::size_t size = value.copy(value_.data(), value_.size());
  fill_field(size, random.below(spec_.fields), random);
  return {value_.data(), size};
}

MeanSizes mean_sizes(const DataSpec& spec) {
  const bool fixed = spec.key_format != KeyFormat::ycsb && spec.key_size.min == spec.key_size.max &&
                     spec.value_size.min == spec.value_size.max;
  if (fixed) return {real(spec.key_size.min), real(spec.value_size.min)};

  DataSpec keys_only = spec;
  keys_only.value_size = {};
  RecordMaker maker(keys_only);
  const RangeSampler value_sizes(spec.value_size);
  const std::uint64_t count = std::min<std::uint64_t>(spec.records, 100'000);
  MeanSizes sum;
  for (std::uint64_t record = 0; record < count; ++record) {
    Random random(spec.seed ^ scramble(kValueSizeSalt), record);
    sum.key += real(maker.key(record).size());
    sum.value += real(value_sizes.draw(random));
  }
  return {sum.key / real(count), sum.value / real(count)};
}

}  // namespace deltaleaf::bench
