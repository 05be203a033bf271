#pragma once

#include <memory>
#include <vector>

#include "format/superblock.h"
#include "io/file_marks.h"
#include "space/block_set.h"

namespace deltaleaf::internal {

/// The marks by which a read-only open has writers keep one checkpoint's blocks, and the large
/// values that the WAL added to it. ReaderPins is the writer's side.
class ReaderLease {
 public:
  ReaderLease(std::shared_ptr<FileMarks> marks, const Superblock& superblock)
      : marks_(std::move(marks)), generation_(superblock.generation), map_(superblock.free_map) {}
  ReaderLease(const ReaderLease&) = delete;
  ReaderLease& operator=(const ReaderLease&) = delete;
  ~ReaderLease();

  /// It counts only if the superblock is still the newest afterwards. Until end_reading_wal(), the
  /// writer also keeps the WAL, and all that it allocates.
  Status begin_reading_wal();
  void end_reading_wal() noexcept;
  /// For a writer that opens later. It counts only if none has opened before this returns.
  Status add_large_values(const BlockSet& blocks);

  /// The free map that a mark of that kind names. Its checksum is not known.
  static BlobRef map_marked_as(std::uint64_t mark);

 private:
  Status set(FileMarks::Span span);

  const std::shared_ptr<FileMarks> marks_;
  const std::uint64_t generation_;
  const BlobRef map_;
  std::vector<FileMarks::Span> held_;
};

}  // namespace deltaleaf::internal
