#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "engine/site.h"

namespace deltaleaf::internal {

/// The ways of opening that Options does not offer.
struct OpenMode {
  /// For a backup's copy: refuses an existing store, and writes no reserve.
  bool as_copy = false;
  /// For a new store, in place of the one that the options give.
  std::optional<Geometry> geometry{};
  /// For salvage: a store that was cut short opens, replay stops at damage, and each is noted here.
  ToleratedDamage tolerated = nullptr;
};

/// Opens, creates or recovers a store for writing.
Result<std::shared_ptr<Engine>> open_writer(const Site& site, const OpenMode& mode = {});

// The steps that a reader takes too.

/// What `found` is for this open, or the superblock of a store that is yet to be created.
Result<Superblock> superblock_to_open(Result<std::optional<Superblock>> found, Foundation& base,
                                      const Options& options, const OpenMode& mode);
Result<std::unique_ptr<Engine>> recover_engine(const std::shared_ptr<Foundation>& base,
                                               const Site& site, const Superblock& superblock,
                                               const WalSurvey& survey, ToleratedDamage tolerated);
Result<std::shared_ptr<Engine>> start_engine(std::unique_ptr<Engine> engine);

}  // namespace deltaleaf::internal
