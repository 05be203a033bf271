#pragma once

#include "engine/open.h"

namespace deltaleaf::internal {

/// Opens a store for reading while a writer may be changing it. It reads the newest checkpoint and
/// the WAL after it, and starts over if the writer has moved on in a way that matters. One thread
/// uses it at a time.
class MomentOpener {
 public:
  explicit MomentOpener(Site site) : site_(std::move(site)) {}

  Result<std::shared_ptr<Engine>> open(ToleratedDamage tolerated = nullptr);
  /// Adds the newer commits to what open() gave last. False if that takes another open().
  bool catch_up(Engine& engine);

  Site& site() { return site_; }

 private:
  /// What one attempt has learned for the next.
  struct Attempt {
    ToleratedDamage tolerated = nullptr;
    /// That of the superblock that it read.
    std::optional<std::uint64_t> generation{};
    /// Where the WAL seemed to be damaged, in case that was a writer at work.
    std::string wal_damage{};
    bool suspects_writer = false;
    bool should_repeat = false;
  };

  Result<std::unique_ptr<Engine>> try_open(const std::shared_ptr<Foundation>& base,
                                           Attempt& attempt);
  Result<bool> replay_more(Engine& engine);
  Result<std::optional<Superblock>> newest(Disk& disk, Pool& pool) const;
  Result<bool> wal_stood(Disk& disk, Pool& pool, const Superblock& superblock,
                         const WalSurvey& survey) const;
  [[nodiscard]] bool has_writer() const;

  Site site_;
  // A Device of the program's has no locks.
  Standing standing_ = Standing::unprotected;
  // What the last engine was opened from, and how far its WAL has been read.
  Superblock opened_;
  WalPosition wal_end_ = 0;
};

}  // namespace deltaleaf::internal
