#pragma once

#include <string>
#include <vector>

#include "checkpoint/checkpoint_writer.h"
#include "commit/committer.h"
#include "tree/flush/flush_scheduler.h"
#include "wal/wal_reader.h"

namespace deltaleaf::internal {

/// For salvage: what would fail an open is noted here instead. Otherwise it is null.
using ToleratedDamage = std::vector<std::string>*;

/// Passes a failure on, unless damage is tolerated. `loss` says what it costs.
Status tolerate(Status status, ToleratedDamage tolerated, std::string_view loss);

struct WalSurvey {
  /// The deltas that these commits have for these keys come again in a later one.
  struct LoggedAgain {
    SequenceRange commits;
    std::string lower;
    std::string upper;
  };

  WalPosition end = 0;
  /// The newest commit in the tree or the WAL.
  Sequence last = Sequence::none;
  std::uint64_t change_bytes = 0;
  /// Every large value that replay may name.
  BlockSet large_values;
  WalReader::Tail tail;
  std::vector<LoggedAgain> logged_again;
  bool changes_catalog = false;
  /// A writer was at work, so the WAL's end is wherever that had come to.
  bool is_beside_writer = false;
};

Result<WalSurvey> survey_wal(Disk& disk, Pool& pool, const Superblock& superblock,
                             ToleratedDamage tolerated, bool is_beside_writer = false);

/// From here on, whatever the last epoch left past its end can never be taken for a commit.
Status start_epoch(Disk& disk, Pool& pool, Superblock& superblock, const WalSurvey& survey);

/// Refills the segments from the WAL.
class Replay {
 public:
  /// `reserve_bytes` is for a store that has no reserve.
  Replay(const CheckpointParts& parts, const MemoryLimits& limits, std::uint64_t reserve_bytes)
      : tree_(parts.tree),
        timeline_(parts.timeline),
        committer_(parts.committer),
        scheduler_(parts.scheduler),
        reserve_(parts.reserve),
        limits_(limits),
        reserve_bytes_(reserve_bytes) {}

  Status run(const Superblock& superblock, const WalSurvey& survey, ToleratedDamage tolerated);
  /// Whether the device refused a flush, so that the deltas may have passed the budget.
  [[nodiscard]] bool ran_out_of_space() const { return ran_out_of_space_; }

 private:
  Status keep_within_budget(const WalSurvey& survey);
  Status secure_reserve();
  Status flush_excess();

  LiveTree& tree_;
  Timeline& timeline_;
  Committer& committer_;
  FlushScheduler& scheduler_;
  Reserve& reserve_;
  const MemoryLimits& limits_;
  const std::uint64_t reserve_bytes_;
  bool ran_out_of_space_ = false;
  std::size_t nodes_left_ = 0;
};

}  // namespace deltaleaf::internal
