#pragma once

#include <array>
#include <memory>
#include <string>

#include "tree/read/read_ahead.h"

namespace deltaleaf::internal {

/// Copies of pending deltas with whole keys, so that a cursor at rest keeps no segment alive.
class DeltaCopies {
 public:
  explicit DeltaCopies(Pool& pool) : pool_(&pool) {}

  void add(std::string_view prefix, const Record& delta) {
    const Header header{static_cast<std::uint16_t>(prefix.size() + delta.key.size()),
                        static_cast<std::uint16_t>(delta.value.size()), delta.kind};
    const std::size_t size = size_ + sizeof header + header.key_size + header.value_size;
    // The first step is all that malloc gives, and the later ones are few.
    if (size > bytes_.size())
      grow(size <= kSmall ? kSmall : std::max({size, 2 * bytes_.size(), kBlockSize}));
    copy_bytes(copy_bytes(copy_bytes(store(bytes_.data() + size_, header), prefix), delta.key),
               delta.value);
    size_ = size;
  }
  /// The delta at `offset`, which is 0 for the first and is moved on to the next.
  Record read(std::size_t& offset) const {
    const auto header = load<Header>(bytes_.data() + offset);
    const char* key = bytes_.data() + offset + sizeof header;
    offset += sizeof header + header.key_size + header.value_size;
    return {{key, header.key_size}, {key + header.key_size, header.value_size}, header.kind};
  }

  [[nodiscard]] std::size_t bytes() const { return size_; }
  [[nodiscard]] std::size_t footprint() const { return bytes_.size(); }
  void clear() { size_ = 0; }
  /// Drops the deltas from the first whose key `is_past` on.
  template <class IsPast>
  void cut(IsPast is_past) {
    std::size_t kept = 0;
    for (std::size_t next = 0; kept < size_ && !is_past(read(next).key);) kept = next;
    size_ = kept;
  }

 private:
  struct [[gnu::packed]] Header {
    std::uint16_t key_size;
    std::uint16_t value_size;
    Kind kind;
  };
  // So many come from malloc, which takes no lock that threads share, and more from the budget.
  static constexpr std::size_t kSmall = 256;

  void grow(std::size_t capacity) {
    if (capacity == kSmall) {
      small_ = std::make_unique_for_overwrite<std::array<char, kSmall>>();
      bytes_ = *small_;
      return;
    }
    Buffer larger(*pool_, capacity);
    copy_bytes(larger.data(), {bytes_.data(), size_});
    large_ = std::move(larger);
    small_.reset();
    bytes_ = large_.span();
  }

  Pool* pool_;
  std::unique_ptr<std::array<char, kSmall>> small_;
  Buffer large_;
  std::span<char> bytes_;
  std::size_t size_ = 0;
};

/// The memory that a cursor works in, which it can be made to give up between two moves.
struct WindowMemory {
  explicit WindowMemory(Pool& from) : pool(from), deltas(from) {}

  /// Hands everything to an empty one.
  void move_to(WindowMemory& other) noexcept {
    std::swap(leaf, other.leaf);
    std::swap(deltas, other.deltas);
    std::swap(ahead, other.ahead);
  }
  [[nodiscard]] std::size_t footprint() const {
    return (leaf ? Pool::footprint(leaf.get()) : 0) + deltas.footprint();
  }

  Pool& pool;
  /// It may be a slice. Null where there is none, or it could not be read.
  Shared<const Node> leaf;
  /// In the direction of travel.
  DeltaCopies deltas;
  ReadAhead ahead;
};

/// The keys from some key to `edge` that one leaf answers for, and the deltas on top of it.
struct Window : WindowMemory {
  using WindowMemory::WindowMemory;

  std::string edge;
  /// Whether that is the leaf's own fence.
  bool whole_leaf = false;
  /// A range removal has all of the leaf's records in it, and its twig's log's.
  bool is_removed = false;
  /// If it is not empty, no key exists between the edge and this, and the next window starts here.
  std::string resume;
  /// Where the leaves that it has asked for end.
  std::string frontier;
  /// The leaves that this scan has not found in the cache so far.
  std::size_t misses = 0;
  /// The slices that it has read before the first of those.
  std::size_t slices_read = 0;
  /// How many deltas the last window could take.
  std::size_t delta_limit = 0;
  /// The keys in it whose deltas are all too new.
  std::size_t unseen_deltas = 0;
};

}  // namespace deltaleaf::internal
