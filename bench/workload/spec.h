#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace deltaleaf::bench {

/// Whole numbers from `min` to `max`: equally likely, or with the small ones favoured.
struct Range {
  std::uint64_t min = 0;
  std::uint64_t max = 0;
  bool zipf = false;
};

enum class KeyFormat { number, random, ycsb };

/// What the records look like.
struct DataSpec {
  std::uint64_t records = 1;
  Range key_size{8, 8};
  Range value_size{24, 24};
  KeyFormat key_format = KeyFormat::number;
  /// The share of each field that is zeros.
  double compressibility = 0.5;
  std::uint64_t fields = 1;
  std::uint64_t seed = 1;
};

enum class OpKind { read, update, insert, read_modify_write, scan, remove };
inline constexpr std::size_t kOpKinds = 6;
inline constexpr std::array<const char*, kOpKinds> kOpNames = {
    "read", "update", "insert", "read_modify_write", "scan", "remove"};

/// One value for each kind of operation.
template <class T>
struct PerKind {
  std::array<T, kOpKinds> values{};

  T& operator[](OpKind kind) { return values[static_cast<std::size_t>(kind)]; }
  const T& operator[](OpKind kind) const { return values[static_cast<std::size_t>(kind)]; }
};

/// Shares that add up to 1.
using Mix = PerKind<double>;

inline Mix only(OpKind kind) {
  Mix mix;
  mix[kind] = 1;
  return mix;
}

enum class Distribution { uniform, zipf, latest, sequential, shuffled };

/// What is done to the records.
struct AccessSpec {
  Mix mix = only(OpKind::update);
  Distribution distribution = Distribution::uniform;
  double zipf_constant = 0.99;
  Range scan_length{100, 100};
  /// Inserts write the records themselves into an empty store, rather than add to them.
  bool fill = false;
  /// Each scan covers the whole store.
  bool full_scan = false;
  /// Updates replace the value unread, even if it has several fields.
  bool whole_values = false;
  std::uint64_t batch_size = 1;

  [[nodiscard]] bool has(OpKind kind) const { return mix[kind] > 0; }
  [[nodiscard]] double overwrite_share() const {
    return mix[OpKind::update] + mix[OpKind::read_modify_write];
  }
  [[nodiscard]] bool writes() const {
    return overwrite_share() > 0 || has(OpKind::insert) || has(OpKind::remove);
  }
  [[nodiscard]] bool updates_read(const DataSpec& data) const {
    return data.fields > 1 && !whole_values;
  }
  [[nodiscard]] bool reads(const DataSpec& data) const {
    return has(OpKind::read) || has(OpKind::scan) || has(OpKind::read_modify_write) ||
           (has(OpKind::update) && updates_read(data));
  }
};

}  // namespace deltaleaf::bench
