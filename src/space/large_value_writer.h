#pragma once

#include <string_view>

#include "format/piece.h"
#include "format/record.h"
#include "memory/pool.h"
#include "space/disk.h"
#include "space/space.h"

namespace deltaleaf::internal {

/// A large value is checksummed, and in a packed store compressed, in parts of this size.
inline constexpr std::size_t kLargeValuePart = kUsualPieceSize;

/// The checksum of each part seeds that of the next, so a value can be checked as it streams by.
std::uint64_t extend_value_checksum(std::uint64_t checksum, std::string_view parts);

struct LargeValueTarget {
  Disk& disk;
  Space& space;
  Pool& pool;
  Compression codec = Compression::none;
  /// New data has to leave the headroom alone.
  bool is_new_data = false;
};

/// Writes one large value. Unless it is finished, its blocks are free again afterwards.
class LargeValueWriter {
 public:
  LargeValueWriter(const LargeValueTarget& target, std::size_t size);
  LargeValueWriter(const LargeValueWriter&) = delete;
  LargeValueWriter& operator=(const LargeValueWriter&) = delete;
  ~LargeValueWriter();

  /// The value's next whole parts, or all of its rest.
  Status add(std::string_view parts);
  /// Leaves the blocks claimed.
  Result<LargeValueRef> finish();

 private:
  void add_part(std::string_view part);
  Status claim(std::uint64_t blocks);
  Status write_whole_blocks();

  const LargeValueTarget target_;
  const std::size_t size_;
  Compression codec_;
  Buffer buffer_;
  std::size_t buffered_ = 0;
  std::size_t taken_ = 0;
  std::uint64_t checksum_ = 0;
  Run claimed_;
  std::uint64_t blocks_written_ = 0;
};

}  // namespace deltaleaf::internal
