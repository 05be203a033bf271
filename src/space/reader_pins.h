#pragma once

#include <memory>
#include <vector>

#include "io/file_marks.h"
#include "space/pins.h"
#include "space/stored_map.h"

namespace deltaleaf::internal {

/// The blocks that read-only opens still need, as their ReaderLease marks say. A reader needs only
/// what was in use when it had opened, so it holds one version of the store however long it stays.
/// The Space's mutex guards it.
class ReaderPins {
 public:
  explicit ReaderPins(Pool& pool) : pool_(pool), offered_(pool), inherited_(pool) {}

  /// Call it once this open's superblock is written, and before anything is allocated. The stored
  /// map has as free what readers of earlier checkpoints need, so it reads their maps.
  void start(std::shared_ptr<FileMarks> marks, const Superblock& superblock, Disk& disk);
  void close();

  /// Free blocks that may not be allocated.
  [[nodiscard]] const BlockSet& inherited() const { return inherited_; }
  [[nodiscard]] bool has_any() const { return !pins_.empty() || !inherited_.empty(); }
  [[nodiscard]] bool any_is_open() const {
    return marks_ && marks_->others_have({FileMarks::Kind::generation});
  }
  [[nodiscard]] bool any_reads_wal() const;

  void allocated(Run blocks);
  /// Call it once this superblock is written: no reader of an earlier one can
  /// come any more. It takes out of `garbage` what is still needed.
  void hold_back(BlockSet& garbage, const Superblock& superblock);
  void freed(const BlockSet& garbage) { offered_.remove(garbage); }
  /// Forgets the readers that have gone, and returns the most blocks that one of them had kept.
  std::uint64_t drop_unused();
  void remove_from(BlockSet& garbage) const;
  /// The garbage that is kept, or was until a pin went.
  [[nodiscard]] std::uint64_t count() const { return offered_.count(); }

 private:
  struct Pin : TreePin {
    FileMarks::Span generations;
    /// They may still learn of new large values, so nothing counts as born.
    bool reads_wal;
    /// Their superblocks name no WAL past this, however long they take over it.
    WalPosition wal_end;

    [[nodiscard]] std::uint64_t span_with(const Pin& newer) const {
      return newer.generations.end - generations.begin;
    }
    void extend_to(const Pin& newer) {
      reads_wal |= newer.reads_wal;
      wal_end = newer.wal_end;
      generations.end = newer.generations.end;
    }
  };

  Status inherit(const Superblock& superblock, Disk& disk);
  [[nodiscard]] bool reads_wal(FileMarks::Span generations) const;

  Pool& pool_;
  std::shared_ptr<FileMarks> marks_;
  // Oldest first. Readers of this generation and later have none yet.
  std::vector<Pin> pins_;
  std::uint64_t unpinned_from_ = 0;
  // Garbage that the pins of its time have had their say on. Later ones cannot need it.
  BlockSet offered_;
  BlockSet inherited_;
  FileMarks::Span inherited_for_;
};

}  // namespace deltaleaf::internal
