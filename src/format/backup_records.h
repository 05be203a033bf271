#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "format/backup_frames.h"
#include "format/steps.h"

// A backup holds stored keys in order, each with all that its value depends on. The bytes of large
// values lie in frames of their own: in a stream right after their record, and in a folder in
// another file, so that comparing records never has to pass over them.

namespace deltaleaf::internal {

/// The bytes of a record's key and value, with its large values.
std::uint64_t full_size(const Record& record);

class BackupRecordWriter {
 public:
  /// For a stream, the two are the same.
  BackupRecordWriter(FrameWriter& keys, FrameWriter& values) : keys_(keys), values_(values) {}

  /// The bytes of each of its large values must follow, unless it *borrows* them: they have only
  /// moved in the store, and the record in the layer below has the same.
  Status add(const Record& record, bool borrows = false);
  /// A large value's next whole parts, or all of its rest.
  Status add_value(std::string_view parts);
  /// Ends the keys, and returns where their index starts.
  Result<std::uint64_t> finish();

 private:
  FrameWriter& keys_;
  FrameWriter& values_;
  std::string previous_;
  std::string item_;
  std::string index_;
  std::uint64_t last_indexed_ = 0;
};

/// Walks untrusted records upward.
class BackupRecordReader {
 public:
  /// Every key must be from `lower` on and below `upper`. `values` is null if there are none.
  BackupRecordReader(FrameReader& keys, FrameReader* values, std::string_view lower,
                     std::string_view upper, std::uint64_t index_offset = 0)
      : keys_(keys), values_(values), lower_(lower), upper_(upper), index_offset_(index_offset) {}
  BackupRecordReader(const BackupRecordReader&) = delete;
  BackupRecordReader& operator=(const BackupRecordReader&) = delete;

  Status next();
  /// Goes to the first record at or after `key`, unless it is there or further already.
  Status advance_to(std::string_view key);
  /// Null before the first record and after the last. It lasts until the reader moves.
  [[nodiscard]] const Record* record() const { return is_on_record_ ? &record_ : nullptr; }

  /// Whether the record borrows its large values, and has not been told from where.
  [[nodiscard]] bool needs_lender() const { return needs_lender_; }
  /// `older` is on the same key.
  void borrow_from(const BackupRecordReader& older);

  /// Gives `use` the parts of the record's next large value, which is `value`. In a stream, each
  /// must be read before the reader moves.
  Status read_value(const LargeValueRef& value, const std::function<Status(std::string_view)>& use);

  [[nodiscard]] Error malformed() const { return keys_.malformed(); }

 private:
  Status jump_toward(std::string_view key);

  FrameReader& keys_;
  FrameReader* const values_;
  const std::string lower_;
  const std::string upper_;
  std::string key_;
  Record record_;
  // Where the record's large values are read from, if it has any.
  FrameReader* value_source_ = nullptr;
  bool needs_lender_ = false;
  bool is_on_record_ = false;
  bool has_ended_ = false;
  // It is 0 once the index has been read.
  std::uint64_t index_offset_;
  std::string index_;
  ByteReader index_rest_{{}};
};

}  // namespace deltaleaf::internal
