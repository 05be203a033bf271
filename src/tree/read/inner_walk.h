#pragma once

#include <string>
#include <vector>

#include "tree/read/read_path.h"

namespace deltaleaf::internal {

/// Walks the inner nodes over a range of the tree as it is now, and reads no leaf.
class InnerWalk {
 public:
  class Visitor {
   public:
    /// A segment with pending deltas. It comes before its twig, and under a memory guard.
    virtual void segment(const Segment& segment) = 0;
    /// Whether to look into a stored node. This too may be under a memory guard.
    virtual bool enters(const NodeRef& node, unsigned level, Fences fences) = 0;
    virtual void leaf(const LeafRef& leaf, Fences fences, Fences twig) = 0;

   protected:
    ~Visitor() = default;
  };

  InnerWalk(ReadPath& path, Fences range, Visitor& visitor)
      : path_(path), range_(range), visitor_(visitor) {}

  Status run();

 private:
  /// What is left for after the memory guard.
  struct Subtree {
    std::string lower;
    std::string upper;
    unsigned level = 0;
    NodeRef ref;
    /// A twig that is not stored yet.
    Shared<const Node> node;
  };

  void walk_live(const Branch& branch, Fences fences);
  Status walk_stored(const NodeRef& ref, unsigned level, Fences fences);
  Status walk_children(const Node& node, unsigned level, Fences fences);

  ReadPath& path_;
  const Fences range_;
  Visitor& visitor_;
  std::vector<Subtree> subtrees_;
};

}  // namespace deltaleaf::internal
