#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace deltaleaf::bench {

struct Trace;
struct ValueSample;

/// A generalised Pareto distribution that starts at 0.
struct Pareto {
  double shape = 0;
  double scale = 0;
};

/// Whole numbers from `min` to `max`: equally likely, or with the small ones favoured.
struct Range {
  std::uint64_t min = 0;
  std::uint64_t max = 0;
  bool zipf = false;
  std::optional<Pareto> pareto{};
};

enum class KeyFormat { number, random, ycsb, ycsb_ordered };

/// YCSB's keys: a prefix, then a decimal number.
struct TextKeys {
  std::string prefix = "user";
  /// Shorter numbers are padded with zeros.
  std::uint64_t digits = 1;
  /// The number of record 0.
  std::uint64_t first = 0;
};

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
  TextKeys text_keys{};
  /// If set, each field's length is drawn by itself, and `value_size` only bounds their sum.
  std::optional<Range> field_length{};
  /// Fields are YCSB's printable characters, in place of random bytes and zeros.
  bool printable = false;
  /// If set, values are drawn from it.
  std::shared_ptr<const ValueSample> sample{};
  /// If set, the records are its keys.
  std::shared_ptr<const Trace> trace{};

  [[nodiscard]] bool has_text_keys() const { return key_format >= KeyFormat::ycsb; }
  /// Whether a write may change the size of a record.
  [[nodiscard]] bool sizes_change() const { return sample || value_size.pareto; }
};

enum class OpKind : std::uint8_t { read, update, insert, read_modify_write, scan, remove };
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

enum class Distribution {
  uniform,
  zipf,
  zipf_exact,
  latest,
  hotspot,
  exponential,
  mixgraph,
  sequential,
  shuffled,
};
inline constexpr std::array kDistributionNames = {"uniform",  "zipf",       "zipf-exact",
                                                  "latest",   "hotspot",    "exponential",
                                                  "mixgraph", "sequential", "shuffled"};

/// Where the operations come from. Only `mix` draws them by their shares; for the others, the
/// shares describe what they do.
enum class Pattern { mix, queue, expiry, counters, index, trace };

/// In `expiry`, the appends between two drops of the log's old end. They are half of the
/// operations.
inline constexpr std::uint64_t kAppendsPerDrop = 10'000;

/// In `index`, each document is listed under this many words, of this many letters.
inline constexpr std::size_t kWordsPerDocument = 32;
inline constexpr std::size_t kLettersPerWord = 8;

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
  /// Reads are gathered, and made in one call.
  std::uint64_t keys_per_read = 1;
  Pattern pattern = Pattern::mix;
  /// Under `hotspot` and `exponential`, `hot_ops` of the operations go to `hot_records` of the
  /// records.
  double hot_records = 0.2;
  double hot_ops = 0.8;

  [[nodiscard]] bool has(OpKind kind) const { return mix[kind] > 0; }
  /// Whether the store may end with more records than it began with.
  [[nodiscard]] bool grows() const {
    if (pattern == Pattern::index) return true;
    return pattern == Pattern::mix ? has(OpKind::insert) : pattern == Pattern::trace && writes();
  }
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
