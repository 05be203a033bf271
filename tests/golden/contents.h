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

}  // namespace deltaleaf::test
