#pragma once

#include <functional>
#include <optional>

#include "tree/flush/installer.h"

namespace deltaleaf::internal {

/// Parts a segment, and leaves its leaves as they are. It writes nothing unless the twig's log
/// holds deltas: each part then gets a copy of its own.
class SegmentSplitter {
 public:
  SegmentSplitter(LiveTree& tree, Installer& installer)
      : tree_(tree), storage_(tree.storage()), installer_(installer) {}

  /// So that each half can be flushed with less room. False if it has one leaf.
  Result<bool> halve(SegmentClaim segment);
  /// Gives the leaf of `key` a segment of its own. False if it has one.
  Result<bool> set_apart(SegmentClaim& segment, std::string_view key, bool damaged = false);
  /// Gives the leaf at `key`, or without one the whole twig, a segment that is marked as damaged.
  Status isolate(SegmentClaim segment, std::optional<std::string_view> key);

 private:
  /// The leaves that go between the other two parts, either of which may be empty.
  struct Middle {
    std::size_t first;
    std::size_t count;
  };

  Result<bool> split(SegmentClaim& segment, const std::function<Middle(const Node&)>& choose,
                     bool damaged);
  Result<Installer::Segments> make_segments(const Segment& segment, const Installer::Parts& parts,
                                            LeafUpdate& update);

  LiveTree& tree_;
  const Storage& storage_;
  Installer& installer_;
};

}  // namespace deltaleaf::internal
