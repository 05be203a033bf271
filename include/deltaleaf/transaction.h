#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "deltaleaf/cursor.h"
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
  /// The range that it passes over counts as read, gaps included. Each move sees the
  /// transaction's writes so far.
  [[nodiscard]] Cursor cursor(const CursorOptions& options = {});

  /// These read nothing, so they cause no conflict by themselves.
  Status put(std::string_view key, std::string_view value) { return put(Tree{}, key, value); }
  Status put(Tree tree, std::string_view key, std::string_view value);
  Status remove(std::string_view key) { return remove(Tree{}, key); }
  Status remove(Tree tree, std::string_view key);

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
