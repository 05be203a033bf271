#pragma once

#include <functional>
#include <string_view>

#include "format/superblock.h"
#include "memory/pool.h"
#include "space/disk.h"

namespace deltaleaf::internal {

/// Reads the WAL that a superblock names.
class WalReader {
 public:
  using Visit = std::function<Status(Sequence, std::string_view changes)>;

  WalReader(Disk& disk, Pool& pool, const Superblock& superblock)
      : disk_(disk), pool_(pool), superblock_(superblock), end_(superblock.wal.start) {}

  /// Visits, in order, each commit that the tree may lack, up to the first bad group.
  Status read(const Visit& visit);
  /// Fails if the group at which read() stopped is known to have been durable.
  Status check_end();

  /// Where read() stopped.
  [[nodiscard]] WalPosition end() const { return end_; }

 private:
  Result<std::string_view> blocks_at(WalPosition position, std::uint64_t count);
  Result<std::optional<WalHeader>> header_at(WalPosition position);
  Status visit_commits(const WalHeader& header, std::string_view body, const Visit& visit);

  Disk& disk_;
  Pool& pool_;
  const Superblock& superblock_;
  WalPosition end_;
  Sequence last_ = Sequence::none;
  Buffer window_;
  WalPosition window_start_ = 0;
  WalPosition window_end_ = 0;
};

}  // namespace deltaleaf::internal
