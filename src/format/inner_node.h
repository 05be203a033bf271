#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "deltaleaf/status.h"
#include "format/child_ref.h"

// An inner node fills at most one block. Level 0 is a twig, whose children are leaves; the levels
// above are branches.

namespace deltaleaf::internal {

inline constexpr unsigned kMaxLevel = 40;
/// The room for entries in a node.
inline constexpr std::size_t kInnerNodeCapacity = kBlockSize - 1;

/// A child, and the least key that belongs to it. A node's first separator is not stored: it is the
/// node's own lower fence, which its parent holds.
template <class Ref>
struct Entry {
  std::string_view separator;
  Ref ref;
};

std::size_t entry_size(const Entry<LeafRef>& entry);
/// The most that it can take, so that a branch still fits once its children have moved.
std::size_t entry_size(const Entry<NodeRef>& entry);

template <class Ref>
Digest digest_of(std::span<const Entry<Ref>> entries);

/// Fills `block`, zeros included, and returns a reference that lacks only its address.
template <class Ref>
NodeRef encode_inner_node(unsigned level, std::span<const Entry<Ref>> entries,
                          std::span<char> block);

/// The separators point into `block`.
template <class Ref>
Result<std::vector<Entry<Ref>>> decode_inner_node(std::string_view block, const NodeRef& ref,
                                                  unsigned level, const Geometry& geometry);

}  // namespace deltaleaf::internal
