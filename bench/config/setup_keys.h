#pragma once

#include <vector>

#include "config/keys.h"

// The keys that say what a job runs on: the engine and the drive.

namespace deltaleaf::bench {

struct KeyGroup {
  /// The heading in --help.
  const char* heading;
  std::vector<Key> keys;
};

std::vector<Key> engine_keys();
std::vector<KeyGroup> drive_key_groups();

}  // namespace deltaleaf::bench
