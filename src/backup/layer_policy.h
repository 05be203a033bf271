#pragma once

#include <algorithm>
#include <cstdint>

#include "format/backup_manifest.h"

// When a part gets one more layer, and when it is written anew. Layers save writing, and cost space
// for what they replace, and memory and time in a restore.

namespace deltaleaf::internal {

/// Small enough that writing one anew is a small share of a full backup, and large enough that the
/// files are not many.
inline std::uint64_t usual_part_bytes(std::uint64_t store_bytes) {
  return std::clamp<std::uint64_t>(store_bytes / 256, 256 * kKiB, 64 * kMiB);
}

inline std::uint64_t weight_of_later_layers(const BackupPart& part) {
  std::uint64_t weight = 0;
  for (std::size_t i = 1; i < part.layers.size(); ++i) weight += part.layers[i].weight;
  return weight;
}

/// How many of a changed part's layers the new one lies on. With 0 the part is written anew. `turn`
/// counts up from one part and one backup to the next, so that each backup tidies only a few parts.
inline std::size_t layers_to_keep(const BackupPart& part, std::uint64_t turn) {
  constexpr std::size_t kTurns = 16;
  const std::size_t layers = part.layers.size();
  const bool is_due =
      layers >= kMostLayers || (layers >= kMostLayers - kTurns && turn % kTurns == 0);
  if (!is_due) return layers;
  return 4 * weight_of_later_layers(part) < part.layers.front().weight ? 1 : 0;
}

/// Past this, writing the part anew costs about as much as its changes did.
inline std::uint64_t weight_left_for_layer(const BackupPart& part) {
  const std::uint64_t most = 2 * part.layers.front().weight;
  return most - std::min(most, weight_of_later_layers(part));
}

/// What a change adds to its layer's weight. The bytes that it frees count threefold, so that a
/// part is written anew when two thirds of it are gone.
inline std::uint64_t weight_of_change(std::uint64_t new_size, std::uint64_t old_size) {
  return new_size + 3 * (old_size - std::min(old_size, new_size));
}

}  // namespace deltaleaf::internal
