#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "format/backup_frames.h"

// A *mark* says what a backup found in each tier of the store for the keys of one leaf. It lets the
// next backup leave unread what is still the same. A restore needs none.

namespace deltaleaf::internal {

struct LeafMark {
  /// The leaf's fences, cut to those of its part.
  std::string lower;
  std::string upper;

  /// A digest of where the page lies and what it holds.
  std::uint64_t page = 0;
  // The leaf's log, as in its reference.
  std::uint8_t log_blocks = 0;
  std::uint16_t open_bytes = 0;
  std::uint32_t open_checksum = 0;

  /// The blocks of the twig's log that may have these keys: their count, and a digest of them.
  std::uint32_t twig_log_blocks = 0;
  std::uint64_t twig_log = 0;

  /// A digest of the pending deltas, which is 0 for none.
  std::uint64_t pending = 0;
  /// A digest of each key's. It is empty if they were many, or if one removed a range.
  std::map<std::string, std::uint64_t, std::less<>> pending_keys;

  [[nodiscard]] bool lists_pending() const { return pending == 0 || !pending_keys.empty(); }
  friend bool operator==(const LeafMark&, const LeafMark&) = default;
};

Status write_leaf_mark(FrameWriter& out, const LeafMark& mark);

/// Walks the untrusted marks of a part that starts at `lower`.
class LeafMarkReader {
 public:
  LeafMarkReader(FrameReader& in, std::string_view lower) : in_(in) { mark_.upper = lower; }

  /// False after the last.
  Result<bool> next();
  /// The mark that starts at `lower`, or null. It never goes back.
  Result<const LeafMark*> find(std::string_view lower);

 private:
  FrameReader& in_;
  LeafMark mark_;
};

}  // namespace deltaleaf::internal
