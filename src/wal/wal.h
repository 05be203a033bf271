#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <string_view>

#include "base/latch.h"
#include "format/superblock.h"
#include "memory/pool.h"
#include "space/disk.h"

namespace deltaleaf::internal {

/// Gathers commits into groups and writes them, each padded to whole blocks, so that no block is
/// written twice. Whoever needs a group durable writes it, for everyone whose commit is in it.
///
/// A block for each sync would use the WAL up long before memory, and force deltas out early. So a
/// small sync goes to the next block of a ring, and its group stays open until it is worth writing.
/// Commits that must only outlive the process go there too, and share a block until it is full.
class Wal {
 public:
  enum class Append : std::uint8_t {
    done,
    /// Call write_gathered(), and try again.
    buffer_full,
    /// A checkpoint must add runs first.
    no_room,
  };

  /// Appends at layout.durable, after the commit `last`.
  Wal(Disk& disk, Pool& pool, std::uint64_t store_id, WalLayout layout, Sequence last,
      Compression codec = Compression::none);

  /// One thread at a time, in the order of the sequences. A commit that names large values makes
  /// its group wait for a flush, so that they are durable before it is.
  Append append(Sequence sequence, std::string_view changes, bool names_large_values);

  /// Writes the commits gathered so far, without a flush.
  Status write_gathered();
  /// Sees that the operating system has every appended commit up to `sequence`.
  Status hand_over_through(Sequence sequence);
  /// Makes every appended commit up to `sequence` durable.
  Status sync_through(Sequence sequence);
  /// The same, and none of them is left in the ring alone.
  Status settle_through(Sequence sequence);

  [[nodiscard]] bool half_full() const { return half_full_; }
  [[nodiscard]] bool has_unsynced() const { return durable_ < appended_; }
  [[nodiscard]] Sequence appended() const { return appended_; }
  [[nodiscard]] Sequence durable() const { return durable_; }
  /// Free blocks ahead of the last sealed group.
  [[nodiscard]] std::uint64_t room() const { return room_; }
  /// The blocks that a waiting commit needs, or 0.
  [[nodiscard]] std::uint64_t demand() const { return demand_; }
  /// For a commit that gives up. Others that wait ask again.
  void withdraw_demand() {
    const std::lock_guard lock(latch_);
    demand_ = 0;
  }
  /// How many syncs have each taken a block of the WAL for little.
  [[nodiscard]] std::uint64_t small_syncs() const { return small_syncs_; }
  [[nodiscard]] bool has_ring() const { return has_ring_; }
  /// The blocks of the largest group so far.
  [[nodiscard]] std::uint64_t largest_group() const { return largest_group_; }
  /// Blocks filled since the store was opened.
  [[nodiscard]] std::uint64_t blocks_written() const { return blocks_written_; }

  /// The commits up to this one must leave the WAL for the rest to fit in `blocks`.
  Sequence overdue(std::uint64_t blocks);
  /// The layout, if replay started after `complete`, and the position of the next group.
  /// Requires settle_through(complete).
  std::pair<WalLayout, WalPosition> layout_after(Sequence complete);
  /// Takes over the start, the runs and the ring of a layout that a checkpoint has made durable. It
  /// allocates nothing.
  void adopt(const WalLayout& layout);
  [[nodiscard]] std::uint64_t blocks_held() const { return blocks_held_; }
  /// Frees its buffers. Nobody may be using it, and nobody may afterwards.
  void close() {
    open_ = {};
    sealed_ = {};
    ring_block_ = {};
  }

 private:
  /// Of a group's body, and the last commit in it.
  struct Prefix {
    std::size_t size = 0;
    Sequence last = Sequence::none;
  };

  struct Group {
    Buffer buffer;
    std::size_t body_size = 0;
    Sequence first = Sequence::none;
    Sequence last = Sequence::none;
    WalPosition position = 0;
    bool names_large_values = false;
    /// So much is in so many blocks of the ring, which will not be written again.
    Prefix ringed;
    std::uint64_t ring_blocks = 0;
    /// And so much with the next block, which has had no flush.
    Prefix handed_over;

    [[nodiscard]] std::uint64_t blocks() const { return blocks_for(kWalHeaderSize + body_size); }
  };

  /// Where the group that starts with a commit lies. Only some groups have one.
  struct Mark {
    Sequence first;
    WalPosition position;
  };

  enum class Goal : std::uint8_t { written, handed_over, durable, settled };

  Status lead(Sequence sequence, Goal goal);
  Result<bool> write_to_ring(Goal goal);
  Status flush_sealed();
  Status write_and_flush();
  Status write_all();
  void seal();
  /// Compresses the sealed group, if that saves a block.
  bool pack_sealed();
  Status write_sealed();
  /// Zeros for the start of `rest`, which no write has reached yet. Often there are none.
  [[nodiscard]] Run zeros_ahead(Run rest) const;
  Status write_zeros_ahead();
  Status write_zeros(Run run);

  Disk& disk_;
  Pool& pool_;
  const std::uint64_t store_id_;
  const Compression codec_;

  Latch<Rank::wal> latch_;
  // The latch guards these.
  WalLayout layout_;
  Group open_;
  WalPosition head_;
  Sequence sealed_through_;
  // The last run that was not in the WAL before ends here.
  WalPosition new_until_ = 0;
  std::deque<Mark, PoolAllocator<Mark>> marks_;
  Published<Sequence> appended_;
  Published<bool> half_full_;
  Published<std::uint64_t> room_;
  Published<std::uint64_t> demand_;
  Published<std::uint64_t> blocks_written_;
  Published<std::uint64_t> blocks_held_;
  Published<std::uint64_t> largest_group_;
  Published<bool> has_ring_;

  // Held only to choose the leader, with no other lock taken under it.
  std::mutex leader_mutex_;
  std::condition_variable leader_done_;
  bool has_leader_ = false;
  // The leader's alone. A group whose write failed stays here and is written again unchanged, since
  // part of it may have landed.
  Group sealed_;
  Buffer ring_block_;
  // How far the WAL and the ring have been written, with groups or with zeros.
  WalPosition reached_ = 0;
  std::uint64_t ring_reached_ = 0;
  Published<Sequence> handed_over_;
  Published<Sequence> durable_;
  Published<Sequence> settled_;
  Published<std::uint64_t> small_syncs_;
};

}  // namespace deltaleaf::internal
