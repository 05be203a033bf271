#pragma once

#include "checkpoint/checkpointer.h"
#include "deltaleaf/reports.h"
#include "tree/read/leaf_loader.h"

namespace deltaleaf::internal {

/// Takes a checkpoint if it can, and checks the last one on the device.
Status verify(LiveTree& tree, Checkpointer& checkpointer, LeafLoader& loader, VerifyReport& report,
              const Progress& progress);

}  // namespace deltaleaf::internal
