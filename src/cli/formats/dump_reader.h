#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cli/formats/line_reader.h"
#include "deltaleaf/options.h"

namespace deltaleaf::cli {

/// Takes what a dump holds, in the dump's order.
class RecordSink {
 public:
  RecordSink() = default;
  RecordSink(const RecordSink&) = delete;
  RecordSink& operator=(const RecordSink&) = delete;
  virtual ~RecordSink() = default;

  /// Comes before the records of each tree, with the name that the dump gives it, if any.
  virtual void begin_tree(const std::optional<std::string>& name) = 0;
  virtual void put(std::string_view key, std::string_view value) = 0;
  /// It is known once a tree has begun.
  [[nodiscard]] virtual std::size_t max_key_size() const { return kMaxKeySize; }
  /// The next record expires then.
  virtual void expire_next_at(TimePoint /*time*/) {}
};

/// Tells the format from the first line, and reads to the end of the input. Anything malformed,
/// and anything that could not be loaded without loss, throws a Failure that names its line.
void read_dump(LineReader& lines, RecordSink& sink);

// One for each format. They start with `lines` on the dump's first line.
void read_lmdb_dump(LineReader& lines, RecordSink& sink);
void read_rocksdb_dump(LineReader& lines, RecordSink& sink);
void read_wiredtiger_dump(LineReader& lines, RecordSink& sink);

/// Starts a line that deltaleaf adds to LMDB's format. Milliseconds since 1970 follow.
inline constexpr std::string_view kExpiryMark = "EXPIRES=";
inline constexpr std::string_view kRocksDbArrow = " ==> ";
inline constexpr std::string_view kRocksDbCount = "Keys in range:";
inline constexpr std::string_view kWiredTigerBanner = "WiredTiger Dump (";

// These refuse what the store would refuse, while the line is still known.
void check_key_size(const LineReader& lines, const RecordSink& sink, std::string_view key);
void check_value_size(const LineReader& lines, std::string_view value);

}  // namespace deltaleaf::cli
