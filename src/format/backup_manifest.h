#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/store_clock.h"
#include "format/backup_frames.h"
#include "format/geometry.h"

// A backup's manifest divides all keys into *parts*. A part's records are those of its *layers*:
// the first has them all as they once were, and each later one what differed since. A backup takes
// over the layers of the one before, so each manifest names all that a restore needs.

namespace deltaleaf::internal {

inline constexpr std::size_t kMostLayers = 24;

/// What a manifest and a stream start with.
struct BackupHead {
  /// It is 0 in a stream.
  std::uint64_t id = 0;
  /// What had expired by then is no part of the backup, even if a layer still has it.
  Time time = 0;
  std::uint64_t store_id = 0;
  Geometry geometry;
  std::uint32_t file_mode = 0;
  bool has_operands = false;
};

Status write_backup_head(FrameWriter& out, const BackupHead& head);
Result<BackupHead> read_backup_head(FrameReader& in);

struct BackupFileRef {
  enum class Holds : std::uint8_t { keys, values, marks };

  Holds holds = Holds::keys;
  /// The backup that wrote it, and its number there.
  std::uint64_t backup = 0;
  std::uint64_t number = 0;
  std::uint64_t bytes = 0;
  std::uint64_t seed = 0;

  [[nodiscard]] bool exists() const { return backup != 0; }
};

struct BackupLayer {
  BackupFileRef keys;
  /// Only a layer with large values has this file.
  BackupFileRef values;
  std::uint64_t index_offset = 0;
  /// The full size of its records, and more for those of earlier layers that it removes.
  std::uint64_t weight = 0;
};

struct BackupPart {
  std::string lower;
  std::string upper;
  /// Of the twigs and pending deltas that had its keys. While it is the same, so are the records.
  std::uint64_t digest = 0;
  BackupFileRef marks;
  /// Oldest first, and at least one.
  std::vector<BackupLayer> layers;

  [[nodiscard]] std::vector<BackupFileRef> files() const;
};

/// In key order, from the first key to the last. An end frame follows them.
Status write_backup_part(FrameWriter& out, const BackupPart& part);

/// Walks the untrusted parts that follow a manifest's head.
class BackupPartReader {
 public:
  BackupPartReader(FrameReader& in, std::uint64_t id) : in_(in), id_(id) {}

  /// Nothing after the last.
  Result<std::optional<BackupPart>> next();

 private:
  BackupFileRef read_file(BackupFileRef::Holds holds);

  FrameReader& in_;
  const std::uint64_t id_;
  std::string reached_;
};

}  // namespace deltaleaf::internal
