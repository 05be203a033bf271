#include "workload/records.h"

#include <endian.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "util/numbers.h"
#include "workload/sample.h"
#include "workload/trace.h"

namespace deltaleaf::bench {
namespace {

constexpr std::size_t kWord = sizeof(std::uint64_t);
constexpr std::size_t kMaxDigits = 20;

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

// YCSB makes six characters of each 32 random bits, from three sets of characters in turn.
void fill_printable(char* out, std::size_t size, Random& random) {
  constexpr std::array<unsigned, 6> kMasks = {31, 63, 95, 31, 63, 95};
  while (size > 0) {
    auto bits = static_cast<std::uint32_t>(random.next());
    const std::size_t count = std::min(size, kMasks.size());
    for (std::size_t i = 0; i < count; ++i, bits >>= 5) {
      *out++ = static_cast<char>(' ' + (bits & kMasks[i]));
    }
    size -= count;
  }
}

}  // namespace

RecordMaker::RecordMaker(const DataSpec& spec)
    : spec_(spec),
      key_sizes_(spec.key_size),
      value_sizes_(spec.value_size),
      field_lengths_(spec.field_length.value_or(Range{})),
      key_(std::max<std::size_t>(spec.key_size.max, kWord), '\0'),
      value_(spec.value_size.max, '\0'),
      field_starts_(spec.fields + 1) {}

Random RecordMaker::numbers_for(std::uint64_t record, std::uint64_t salt) const {
  return {spec_.seed ^ scramble(salt), record};
}

std::string_view RecordMaker::text_key(std::uint64_t record) {
  const TextKeys& keys = spec_.text_keys;
  std::uint64_t number = keys.first + record;
  if (spec_.key_format == KeyFormat::ycsb) number = ycsb_hash(number);
  std::array<char, kMaxDigits> buffer{};
  const std::string_view digits(buffer.data(),
                                std::to_chars(buffer.begin(), buffer.end(), number).ptr);
  key_ = keys.prefix;
  if (digits.size() < keys.digits) key_.append(keys.digits - digits.size(), '0');
  return key_ += digits;
}

std::string_view RecordMaker::key(std::uint64_t record) {
  if (spec_.trace) return spec_.trace->keys[record];
  if (spec_.has_text_keys()) return text_key(record);
  char* const out = key_.data();
  std::size_t size = spec_.key_size.min;
  if (!key_sizes_.fixed()) {
    Random random = numbers_for(record, kKeySizeSalt);
    size = key_sizes_.draw(random);
  }
  if (spec_.key_format == KeyFormat::random) {
    // The first word differs for every record, so the keys do.
    Random random = numbers_for(record, kKeySalt);
    fill_random(out, size, random);
  } else {
    const std::size_t digits = std::min<std::size_t>(spec_.key_size.min, kWord);
    const std::uint64_t number = htobe64(record << (8 * (kWord - digits)));
    std::memcpy(out, &number, kWord);
  }
  return {out, size};
}

std::string_view RecordMaker::sampled_value(Random& random) const {
  const Strings& values = spec_.sample->values;
  return values[random.below(values.size())];
}

std::size_t RecordMaker::value_size(std::uint64_t record, Random& random) const {
  if (value_sizes_.fixed()) return spec_.value_size.min;
  if (spec_.sizes_change()) return value_sizes_.draw(random);
  Random kept = numbers_for(record, kValueSizeSalt);
  if (!spec_.field_length) return value_sizes_.draw(kept);
  std::size_t size = 0;
  for (std::uint64_t field = 0; field < spec_.fields; ++field) size += field_lengths_.draw(kept);
  return size;
}

void RecordMaker::lay_out_fields(std::uint64_t record, std::size_t size) {
  if (value_.size() < size) value_.resize(size);
  field_starts_.back() = size;
  if (spec_.fields == 1) return;
  Random kept = numbers_for(record, kValueSizeSalt);
  for (std::uint64_t field = 1; field < spec_.fields; ++field) {
    field_starts_[field] =
        spec_.field_length ? std::min(size, field_starts_[field - 1] + field_lengths_.draw(kept))
                           : size * field / spec_.fields;
  }
}

void RecordMaker::fill(std::size_t begin, std::size_t end, Random& random) {
  if (spec_.printable) {
    fill_printable(value_.data() + begin, end - begin, random);
    return;
  }
  const std::size_t zeros = whole(real(end - begin) * spec_.compressibility + 1e-6);
  fill_random(value_.data() + begin, end - begin - zeros, random);
  std::memset(value_.data() + end - zeros, 0, zeros);
}

std::string_view RecordMaker::fresh_value(std::uint64_t record, Random& random) {
  if (spec_.sample) return sampled_value(random);
  const std::size_t size = value_size(record, random);
  lay_out_fields(record, size);
  for (std::uint64_t field = 0; field < spec_.fields; ++field) {
    fill(field_starts_[field], field_starts_[field + 1], random);
  }
  return {value_.data(), size};
}

std::string_view RecordMaker::sized_value(std::size_t size, Random& random) {
  if (value_.size() < size) value_.resize(size);
  if (spec_.sample) {
    // Neighbours in the sample, so that none comes twice unless the sample is the shorter.
    const Strings& values = spec_.sample->values;
    std::size_t next = random.below(values.size());
    for (std::size_t filled = 0; filled < size; next = (next + 1) % values.size()) {
      filled += values[next].copy(value_.data() + filled, size - filled);
    }
  } else {
    fill(0, size, random);
  }
  return {value_.data(), size};
}

std::string_view RecordMaker::loaded_value(std::uint64_t record) {
  Random random = numbers_for(record, kValueSalt);
  const std::uint32_t traced = spec_.trace ? spec_.trace->records[record].size : Trace::kUnsized;
  return traced == Trace::kUnsized ? fresh_value(record, random) : sized_value(traced, random);
}

std::size_t RecordMaker::loaded_size(std::uint64_t record) const {
  const std::uint32_t traced = spec_.trace ? spec_.trace->records[record].size : Trace::kUnsized;
  if (traced != Trace::kUnsized) return traced;
  Random random = numbers_for(record, kValueSalt);
  return spec_.sample ? sampled_value(random).size() : value_size(record, random);
}

std::string_view RecordMaker::changed_value(std::uint64_t record, std::string_view value,
                                            Random& random) {
  lay_out_fields(record, value.size());
  value.copy(value_.data(), value.size());
  const std::uint64_t field = random.below(spec_.fields);
  fill(field_starts_[field], field_starts_[field + 1], random);
  return {value_.data(), value.size()};
}

MeanSizes mean_sizes(const DataSpec& spec) {
  RecordMaker maker(spec);
  const bool fixed = !spec.trace && !spec.has_text_keys() &&
                     spec.key_size.min == spec.key_size.max &&
                     spec.value_size.min == spec.value_size.max;
  const std::uint64_t count =
      spec.trace ? spec.records : std::min<std::uint64_t>(spec.records, fixed ? 1 : 100'000);
  MeanSizes sum;
  for (std::uint64_t record = 0; record < count; ++record) {
    sum.key += real(maker.key(record).size());
    sum.value += real(maker.loaded_size(record));
  }
  MeanSizes mean{sum.key / real(count), sum.value / real(count)};
  if (spec.sample && !spec.trace) {
    mean.value = real(spec.sample->values.bytes()) / real(spec.sample->values.size());
  }
  return mean;
}

}  // namespace deltaleaf::bench
