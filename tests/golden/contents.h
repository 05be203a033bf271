#pragma once

#include <vector>

#include "support/model.h"

// The commits that made the golden stores. Stores of a released format depend on them, so add to
// them only together with new files.

namespace deltaleaf::test {

/// Three rounds, each followed by a checkpoint, so that there are pages and log blocks.
[[nodiscard]] std::vector<Commit> checkpointed_commits();
/// In the crashed store these are only in the WAL. The clean one was closed after them.
[[nodiscard]] std::vector<Commit> last_commits();
/// The stores whose name has "steps": operands, expiry, range removals and long keys. All but the
/// last commit are followed by a checkpoint.
[[nodiscard]] std::vector<Commit> commits_with_steps();
/// Those were made at this time, and some of their records expire a day later.
inline constexpr TimePoint kGoldenTime{std::chrono::hours(500'000)};

}  // namespace deltaleaf::test
