#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cli/formats/line_reader.h"
#include "deltaleaf/options.h"

namespace deltaleaf::cli {

/// Takes what a dump or a table holds, in its order.
class RecordSink {
 public:
  RecordSink() = default;
  RecordSink(const RecordSink&) = delete;
  RecordSink& operator=(const RecordSink&) = delete;
  virtual ~RecordSink() = default;

  /// Comes first. What follows is read from `lines`, until this is called again.
  virtual void begin_input(const LineReader& /*lines*/) {}
  /// Comes before the records of each tree, with the name that the dump gives it, if any.
  virtual void begin_tree(const std::optional<std::string>& name) = 0;
  virtual void put(std::string_view key, std::string_view value) = 0;
  /// It is known once a tree has begun.
  [[nodiscard]] virtual std::size_t max_key_size() const { return kMaxKeySize; }
  /// The next record expires then.
  virtual void expire_next_at(TimePoint /*time*/) {}
  /// The source keeps this tree's keys in another order, and none of them twice.
  virtual void expect_unsorted_keys() {}
};

/// Tells the format from the first line, and reads to the end of the input. Anything malformed,
/// and anything that could not be loaded without loss, throws a Failure that names its line.
void read_dump(LineReader& lines, RecordSink& sink);
/// The same, with `lines` on the first line that is not blank.
void read_dump_from_here(LineReader& lines, RecordSink& sink);
/// Whether a dump that read_dump() takes could start so.
bool is_first_line_of_dump(std::string_view line);
/// Throws if the first line shows a file that is packed or in UTF-16, and says what to do.
void refuse_other_encodings(const LineReader& lines);

// One for each format. They start with `lines` on the dump's first line.
void read_lmdb_dump(LineReader& lines, RecordSink& sink);
void read_rocksdb_dump(LineReader& lines, RecordSink& sink);
void read_wiredtiger_dump(LineReader& lines, RecordSink& sink);
/// The output of `ldb scan --hex`, from its start. Only ldb's exit status shows that it is whole.
void read_rocksdb_scan(LineReader& lines, RecordSink& sink);

/// Starts a line that deltaleaf adds to LMDB's format. Milliseconds since 1970 follow.
inline constexpr std::string_view kExpiryMark = "EXPIRES=";
inline constexpr std::string_view kRocksDbArrow = " ==> ";
inline constexpr std::string_view kRocksDbCount = "Keys in range:";
inline constexpr std::string_view kWiredTigerBanner = "WiredTiger Dump (";

// These refuse what the store would refuse, while the line is still known.
void check_key_size(const LineReader& lines, const RecordSink& sink, std::string_view key);
void check_value_size(const LineReader& lines, std::string_view value);

}  // namespace deltaleaf::cli
