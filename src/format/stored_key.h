#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "deltaleaf/cursor.h"
#include "deltaleaf/tree.h"
#include "format/geometry.h"

// All trees of a store share one B+tree, each under a prefix of its own. Front coding stores the
// prefix once a page, and a commit across trees is like any other.

namespace deltaleaf::internal {

/// The keys under this prefix record the named trees.
inline constexpr std::string_view kCatalogPrefix{"\0", 1};
inline constexpr std::string_view kCatalogEnd{"\1", 1};
/// Those of the names of merge operators, and of the marks of hidden trees.
inline constexpr std::string_view kOperatorKeyPrefix{"\0m", 2};
inline constexpr std::string_view kHiddenKeyPrefix{"\0h", 2};
/// Sorts after every stored key.
inline constexpr std::string_view kEndOfKeys = "\xff\xff\xff\xff\xff";

class TreePrefix {
 public:
  explicit TreePrefix(Tree tree)
      : size_(static_cast<std::size_t>(store_varint(bytes_.data(), std::uint64_t{tree.id} + 1) -
                                       bytes_.data())) {}

  [[nodiscard]] std::string_view view() const {
    return {bytes_.data(), std::min(size_, kMaxTreePrefixSize)};
  }
  [[nodiscard]] std::string with(std::string_view key) const {
    return std::string(view()).append(key);
  }
  /// The first stored key past the tree. A varint's last byte is below 0x80, so it cannot wrap.
  [[nodiscard]] std::string end() const {
    std::string key(view());
    ++key.back();
    return key;
  }

 private:
  std::array<char, kMaxVarintSize> bytes_;
  std::size_t size_;
};

/// A stored key on the stack. One byte more than the longest key is enough to keep any longer one
/// in its place in the order, so the rest is cut off.
class StoredKey {
 public:
  StoredKey(Tree tree, std::string_view key) {
    char* end = store_varint(bytes_.data(), std::uint64_t{tree.id} + 1);
    end = copy_bytes(end, {key.data(), std::min(key.size(), kMaxKeySize + 1)});
    size_ = static_cast<std::size_t>(end - bytes_.data());
  }

  [[nodiscard]] std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, kMaxStoredKeySize + 1> bytes_;
  std::size_t size_;
};

/// The tree's prefix and the key. As in a StoredKey, what no key can have is cut off.
inline std::string whole_key(Tree tree, std::string_view key) {
  return TreePrefix(tree).with(key.substr(0, kMaxLongKeySize + 1));
}

/// The whole keys from the first up to the second, which is not below it.
inline std::pair<std::string, std::string> whole_range(Tree tree, const KeyRange& range) {
  std::string begin = whole_key(tree, range.begin);
  std::string end = range.end ? whole_key(tree, *range.end) : TreePrefix(tree).end();
  if (end < begin) end = begin;
  return {std::move(begin), std::move(end)};
}

/// The first key past all that start with `prefix`, which starts with a tree's.
inline std::string past_prefix(std::string prefix) {
  // The tree's own prefix ends in a byte that can be raised.
  while (prefix.back() == '\xff') prefix.pop_back();
  ++prefix.back();
  return prefix;
}

struct UserKey {
  Tree tree;
  std::string_view key;
};

/// Nothing for a key of the catalog, or one that ends inside its prefix.
inline std::optional<UserKey> split_stored_key(std::string_view stored) {
  ByteReader in(stored);
  const std::uint64_t prefix = in.varint_up_to(std::uint64_t{1} << 32);
  if (prefix == 0) return std::nullopt;
  return UserKey{Tree{static_cast<std::uint32_t>(prefix - 1)}, after(stored, varint_size(prefix))};
}

}  // namespace deltaleaf::internal
