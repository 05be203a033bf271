#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/store_clock.h"
#include "format/geometry.h"
#include "format/stored_key.h"

namespace deltaleaf::internal {

// In a store that allows long keys, a key is its *head* and then *pieces*. Each piece is a stored
// key of its own: the head, a hash of all before the piece, and the piece. The last one has the
// record, and each of the others is a *link*. So the keys with one head lie together, in a trie
// that a cursor can walk in order, and a lookup or a write goes straight to the last piece.
//
// A *whole key* is a tree's prefix and the user's key, whatever its length.

inline constexpr std::size_t kKeyHeadSize = 256;
inline constexpr std::size_t kKeyPieceSize = 744;

/// The pieces that can follow one start of a key.
class PieceList {
 public:
  /// Those after a head, which is a whole key.
  PieceList(std::string_view head, std::uint64_t seed);

  /// Those after one of its own.
  [[nodiscard]] PieceList after(std::string_view piece) const;

  /// What their stored keys start with, and the first one past those.
  [[nodiscard]] const std::string& prefix() const { return prefix_; }
  [[nodiscard]] std::string end() const { return past_prefix(prefix_); }

  /// The stored key of a last piece, and those that the links of a full one start with and end at.
  [[nodiscard]] std::string last(std::string_view piece) const {
    return std::string(prefix_).append(piece);
  }
  [[nodiscard]] std::string links(std::string_view piece) const { return last(piece) + '\0'; }
  [[nodiscard]] std::string past_links(std::string_view piece) const { return last(piece) + '\1'; }

 private:
  void add_to_hash(std::string_view bytes);

  std::string prefix_;
};

/// How one store turns whole keys into stored ones.
class LongKeys {
 public:
  explicit LongKeys(const Geometry& geometry)
      : seed_(geometry.key_seed),
        longest_plain_(geometry.max_key_size > kMaxKeySize ? kKeyHeadSize : SIZE_MAX) {}

  /// The most bytes of a user's key that are stored as they are.
  [[nodiscard]] std::size_t longest_plain() const { return longest_plain_; }

  /// The start of a whole or stored key that is long, and else nothing.
  [[nodiscard]] std::optional<std::string_view> head_of(std::string_view key) const {
    if (key.size() <= longest_plain_) [[likely]] {
      return std::nullopt;
    }
    const std::optional<UserKey> user = split_stored_key(key);
    if (!user || user->key.size() <= longest_plain_) return std::nullopt;
    return key.substr(0, key.size() - user->key.size() + kKeyHeadSize);
  }

  [[nodiscard]] bool is_link(std::string_view stored) const;
  [[nodiscard]] PieceList pieces_after(std::string_view head) const { return {head, seed_}; }

  /// Calls visit(list, piece) for each piece but the last, and returns the record's stored key.
  template <class Visit>
  std::string walk(std::string_view whole, Visit visit) const {
    const std::optional<std::string_view> head = head_of(whole);
    if (!head) return std::string(whole);
    PieceList list = pieces_after(*head);
    std::string_view rest = after(whole, head->size());
    for (; rest.size() > kKeyPieceSize; rest.remove_prefix(kKeyPieceSize)) {
      visit(list, rest.substr(0, kKeyPieceSize));
      list = list.after(rest.substr(0, kKeyPieceSize));
    }
    return list.last(rest);
  }

  [[nodiscard]] std::string stored(std::string_view whole) const {
    return walk(whole, [](const PieceList&, std::string_view) {});
  }

  /// Stored keys from and up to which all lie that belong to a range of whole keys.
  [[nodiscard]] std::string lower_bound(std::string whole) const;
  [[nodiscard]] std::string upper_bound(std::string whole) const;

 private:
  std::uint64_t seed_;
  std::size_t longest_plain_;
};

/// The stored key of a record, on the stack unless the key is long.
class RecordKey {
 public:
  RecordKey(const Geometry& geometry, Tree tree, std::string_view key) : plain_(tree, key) {
    if (const LongKeys keys(geometry); key.size() > keys.longest_plain()) [[unlikely]] {
      long_ = keys.stored(whole_key(tree, key));
    }
  }

  [[nodiscard]] std::string_view view() const { return long_.empty() ? plain_.view() : long_; }

 private:
  StoredKey plain_;
  std::string long_;
};

/// Adds the links that lead to a long key whose record expires at `until`, and returns its stored
/// key. Links cannot be read first, so those that expire at different times have different keys.
std::string append_links(std::string& changes, const LongKeys& keys, std::string_view whole,
                         Time until, Time now);

}  // namespace deltaleaf::internal
