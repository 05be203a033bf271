#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "deltaleaf/cursor.h"
#include "deltaleaf/expiry.h"
#include "deltaleaf/export.h"
#include "deltaleaf/status.h"
#include "deltaleaf/tree.h"

namespace deltaleaf {

namespace internal {
struct Access;
}

/// Changes that Db::write applies in order, all or nothing. It copies its keys and values.
/// One that passes its limit makes the write fail.
class DELTALEAF_API WriteBatch {
 public:
  /// One change, as for_each() shows it. The views last for that call.
  struct Change {
    enum class Type : std::uint8_t { put, remove, merge, remove_range };

    Type type = Type::put;
    Tree tree{};
    /// For a range, where it begins.
    std::string_view key{};
    /// Or the operand.
    std::string_view value{};
    /// Where a range ends, unless it runs to the tree's last key.
    std::optional<std::string_view> end{};
    Expiry expiry{};
  };

  void put(std::string_view key, std::string_view value) { put(Tree{}, key, value); }
  void put(Tree tree, std::string_view key, std::string_view value);

  /// A time to live runs from Db::write on.
  void put(std::string_view key, std::string_view value, const Expiry& expiry) {
    put(Tree{}, key, value, expiry);
  }
  void put(Tree tree, std::string_view key, std::string_view value, const Expiry& expiry);
  void put(std::string_view key, std::string_view value, std::chrono::milliseconds ttl) {
    put(Tree{}, key, value, Expiry{ttl});
  }
  void put(Tree tree, std::string_view key, std::string_view value, std::chrono::milliseconds ttl) {
    put(tree, key, value, Expiry{ttl});
  }

  /// As Db::merge.
  void merge(std::string_view key, std::string_view operand, const Expiry& expiry = {}) {
    merge(Tree{}, key, operand, expiry);
  }
  void merge(Tree tree, std::string_view key, std::string_view operand, const Expiry& expiry = {});

  void remove(std::string_view key) { remove(Tree{}, key); }
  void remove(Tree tree, std::string_view key);

  /// It removes what the batch has put there so far, and nothing that it puts later.
  void remove_range(const KeyRange& range) { remove_range(Tree{}, range); }
  void remove_range(Tree tree, const KeyRange& range);

  /// Adds the changes of `other`, which may be this batch, after its own.
  void append(const WriteBatch& other);

  /// Shows the changes in order. It fails, and shows none, if one has passed its limit.
  Status for_each(const std::function<void(const Change&)>& visit) const;

  void clear();

  /// The number of changes.
  [[nodiscard]] std::size_t size() const { return count_; }
  [[nodiscard]] bool empty() const { return count_ == 0; }

 private:
  friend struct internal::Access;

  std::string changes_;
  std::size_t count_ = 0;
  Status refusal_;
};

}  // namespace deltaleaf
