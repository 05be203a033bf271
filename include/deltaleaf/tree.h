#pragma once

#include <cstdint>

namespace deltaleaf {

/// Names one ordered key space of a store. `Tree{}` is the default tree, which always exists;
/// Db::create_tree and Db::open_tree give the named ones. Ids are never reused.
struct Tree {
  std::uint32_t id = 0;

  friend bool operator==(Tree, Tree) = default;
};

}  // namespace deltaleaf
