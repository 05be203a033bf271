#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "engine/engine.h"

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

/// Opens, creates or recovers the store on `device`.
Result<std::shared_ptr<Engine>> open_engine(std::shared_ptr<Device> device, const Options& options,
                                            const OpenMode& mode = {});
/// Its errors name the path.
Result<std::shared_ptr<Engine>> open_engine(const std::filesystem::path& path, Options options,
                                            const OpenMode& mode = {});

}  // namespace deltaleaf::internal
