#pragma once

#include <memory>
#include <optional>
#include <string>

#include "db/transaction_state.h"
#include "db/view.h"
#include "deltaleaf/cursor.h"
#include "tree/tree_cursor.h"

namespace deltaleaf::internal {

/// What a Cursor is inside: a TreeCursor within one tree's bounds, and for a transaction, its own
/// writes on top.
class CursorState {
 public:
  /// With a snapshot of its own.
  CursorState(std::shared_ptr<Engine> engine, const CursorOptions& options);
  CursorState(std::shared_ptr<View> view, const CursorOptions& options);
  CursorState(std::shared_ptr<TransactionState> transaction, const CursorOptions& options);

  /// The common step of a scan. False if next() is needed.
  bool try_step(CursorRecord& shown) {
    if (!cursor_.can_step() || !plain_ || reader_.closed()) return false;
    const Record record = cursor_.step();
    cursor_.stepped_to(record.key);
    show(record, shown);
    return true;
  }

  /// Without a key, these go to the end of the bounds.
  void seek(std::optional<std::string_view> key, CursorRecord& shown);
  void seek_for_prev(std::optional<std::string_view> key, CursorRecord& shown);
  void move(bool upward, CursorRecord& shown);
  void load_value(CursorRecord& shown);

  const Status& status() const { return status_; }
  [[nodiscard]] bool in_forked_child() const { return reader_.in_forked_child(); }

 private:
  void show(const Record& record, CursorRecord& shown) const {
    // Field by field: GCC builds a whole struct on the stack, and reading that back stalls.
    shown.key = after(record.key, prefix_size_);
    shown.value = record.value;
    shown.valid = true;
    shown.value_on_device = record.kind == Kind::put_large;
  }
  bool check_usable(CursorRecord& shown);
  void go(std::string_view from, bool upward, CursorRecord& shown);
  void finish(bool valid, CursorRecord& shown);
  void merge_own_writes(std::string from, bool upward, bool stored_valid, CursorRecord& shown);

  std::optional<View> own_view_;
  std::shared_ptr<View> shared_view_;
  std::shared_ptr<TransactionState> transaction_;
  Reader& reader_;
  const Tree tree_;
  const std::size_t prefix_size_;
  const bool plain_ = transaction_ == nullptr;
  TreeCursor cursor_;
  Status status_;
  std::string value_;
  // In a transaction: the current stored key, which way the TreeCursor faces, and whether it is on
  // a record.
  std::string key_;
  bool upward_ = true;
  bool stored_valid_ = false;
};

}  // namespace deltaleaf::internal
