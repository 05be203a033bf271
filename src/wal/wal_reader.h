#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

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

  /// Visits, in order, each commit that the tree may lack, up to the first bad group, and then
  /// those in the ring that were to go there.
  Status read(const Visit& visit);
  /// Fails if the group at which read() stopped is known to have been durable.
  Status check_end();
  /// The same for a WAL that is being written, where only the superblock can tell.
  [[nodiscard]] Status check_end_beside_writer() const;

  /// Where read() stopped.
  [[nodiscard]] WalPosition end() const { return end_; }

  /// The commits that read() found in the ring alone, as the body of one group.
  struct Tail {
    Sequence first = Sequence::none;
    std::string body;
  };
  [[nodiscard]] const Tail& tail() const { return tail_; }
  /// Visits what an earlier read() found, whatever a writer has added since.
  Status read_again(WalPosition end, const Tail& tail, const Visit& visit);

 private:
  struct RingBlock {
    std::uint64_t index = 0;
    WalPosition position = 0;
    WalHeader header;
    /// Empty if it is of another group than the ring's first block.
    std::string commits;
  };

  Result<std::string_view> blocks_at(WalPosition position, std::uint64_t count);
  Result<std::optional<WalHeader>> header_at(WalPosition position);
  Status read_groups(WalPosition limit, const Visit& visit);
  Result<std::vector<RingBlock>> read_ring();
  Status visit_ring(std::span<const RingBlock> blocks, const Visit& visit);
  Status visit_commits(const WalHeader& header, std::string_view body, Address where,
                       const Visit& visit);

  Disk& disk_;
  Pool& pool_;
  const Superblock& superblock_;
  WalPosition end_;
  Sequence last_ = Sequence::none;
  Tail tail_;
  // Set if the ring shows that what follows the last commit read was durable.
  Address damaged_ = Address::none;
  Buffer window_;
  WalPosition window_start_ = 0;
  WalPosition window_end_ = 0;
};

}  // namespace deltaleaf::internal
