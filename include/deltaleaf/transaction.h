#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "deltaleaf/cursor.h"
#include "deltaleaf/expiry.h"
#include "deltaleaf/export.h"
#include "deltaleaf/options.h"
#include "deltaleaf/status.h"
#include "deltaleaf/tree.h"

namespace deltaleaf {

namespace internal {
struct Access;
class TransactionState;
}  // namespace internal

/// A serializable, optimistic transaction: it reads one moment of the store with its own writes on
/// top, and takes no lock. One thread uses it at a time. Destroying it rolls it back.
class DELTALEAF_API Transaction {
 public:
  Transaction(Transaction&& other) noexcept;
  Transaction& operator=(Transaction&& other) noexcept;
  ~Transaction();

  Result<std::optional<std::string>> get(std::string_view key) { return get(Tree{}, key); }
  Result<std::optional<std::string>> get(Tree tree, std::string_view key);
  /// As Db::get_into.
  Result<bool> get_into(std::string_view key, std::string& value) {
    return get_into(Tree{}, key, value);
  }
  Result<bool> get_into(Tree tree, std::string_view key, std::string& value);

  /// The range that it passes over counts as read, gaps included. Each move sees the
  /// transaction's writes so far.
  [[nodiscard]] Cursor cursor(const CursorOptions& options = {});

  /// These read nothing, so they cause no conflict by themselves.
  Status put(std::string_view key, std::string_view value) { return put(Tree{}, key, value); }
  Status put(Tree tree, std::string_view key, std::string_view value);
  Status remove(std::string_view key) { return remove(Tree{}, key); }
  Status remove(Tree tree, std::string_view key);
  /// A time to live runs from this call on.
  Status put(std::string_view key, std::string_view value, const Expiry& expiry) {
    return put(Tree{}, key, value, expiry);
  }
  Status put(Tree tree, std::string_view key, std::string_view value, const Expiry& expiry);
  Status merge(std::string_view key, std::string_view operand, const Expiry& expiry = {}) {
    return merge(Tree{}, key, operand, expiry);
  }
  Status merge(Tree tree, std::string_view key, std::string_view operand,
               const Expiry& expiry = {});
  Status remove_range(const KeyRange& range) { return remove_range(Tree{}, range); }
  Status remove_range(Tree tree, const KeyRange& range);

  /// Savepoints nest. Rolling back undoes the writes since the latest, and releasing keeps them.
  /// Either ends that savepoint, or fails with ErrorCode::not_found if there is none. What was
  /// read meanwhile stays read.
  Status set_savepoint();
  Status rollback_to_savepoint();
  Status release_savepoint();

  /// Fails with ErrorCode::conflict, and changes nothing, if a commit since the transaction began
  /// has changed something that it read. One that wrote nothing never conflicts.
  /// Either call ends the transaction, and later calls fail with ErrorCode::closed.
  Status commit(WriteOptions options = {});
  void rollback();

 private:
  friend struct internal::Access;
  explicit Transaction(std::shared_ptr<internal::TransactionState> state);

  std::shared_ptr<internal::TransactionState> state_;
};

}  // namespace deltaleaf
