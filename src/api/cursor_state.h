#pragma once

#include <memory>
#include <optional>
#include <string>

#include "api/transaction_state.h"
#include "api/view.h"
#include "deltaleaf/cursor.h"
#include "tree/read/whole_key_cursor.h"

namespace deltaleaf::internal {

/// What a Cursor is inside: a TreeCursor within one tree's bounds, and for a transaction, its own
/// writes on top. Without a seat on the WindowShelf, it shows a copy of its record.
class CursorState {
 public:
  /// With a snapshot of its own.
  CursorState(std::shared_ptr<Engine> engine, const CursorOptions& options);
  CursorState(std::shared_ptr<View> view, const CursorOptions& options);
  CursorState(std::shared_ptr<TransactionState> transaction, const CursorOptions& options);
  CursorState(const CursorState&) = delete;
  CursorState& operator=(const CursorState&) = delete;
  ~CursorState();

  /// The common step of a scan. False if move() is needed.
  bool try_step(CursorRecord& shown) {
    Record record;
    if (!may_step_ || state_.refuses_reads() || !cursor_.try_step(record)) return false;
    show(record, shown);
    return true;
  }

  /// Without a key, these go to the end of the bounds.
  void seek(std::optional<std::string_view> key, CursorRecord& shown);
  void seek_for_prev(std::optional<std::string_view> key, CursorRecord& shown);
  void move(bool upward, CursorRecord& shown);
  void load_value(CursorRecord& shown);

  [[nodiscard]] Time expiry() const { return expiry_; }
  const Status& status() const { return status_; }
  [[nodiscard]] bool in_forked_child() const { return state_.in_forked_child(); }

 private:
  void show(const Record& record, CursorRecord& shown) const {
    // Field by field: GCC builds a whole struct on the stack, and reading that back stalls.
    shown.key = after(record.key, prefix_size_);
    shown.value = record.value;
    shown.valid = true;
    shown.value_on_device = record.kind == Kind::put_large;
  }
  /// For a record of any kind.
  void show_any(const Record& record, CursorRecord& shown);

  /// Runs step(window_is_intact), and then comes to rest.
  template <class Step>
  void run(CursorRecord& shown, Step step);
  void fail(CursorRecord& shown);
  void rest(CursorRecord& shown);
  void go(std::string_view from, bool upward, CursorRecord& shown);
  void finish(bool valid, CursorRecord& shown);
  void merge_own_writes(std::string from, bool upward, bool stored_valid, CursorRecord& shown);
  bool pass_removed(bool upward);
  std::optional<Record> next_own_put(const std::string& from, bool upward, std::size_t& skipped);

  std::optional<View> own_view_;
  std::shared_ptr<View> shared_view_;
  std::shared_ptr<TransactionState> transaction_;
  Reader& reader_;
  const StoreState& state_ = reader_.path().storage.state;
  const Tree tree_;
  const std::size_t prefix_size_;
  // Of the record that is shown. It steps on quickly only from one that has neither.
  Time expiry_ = kNever;
  bool shows_steps_ = false;
  /// Those are the transaction's own.
  bool shows_own_steps_ = false;
  bool may_step_ = false;
  /// Its tree is not hidden.
  bool is_known_to_show_ = false;
  bool seated_ = false;
  bool shelved_ = false;
  // In a transaction: which way the TreeCursor faces, and whether it is on a record.
  bool upward_ = true;
  bool stored_valid_ = false;
  std::uint64_t rollbacks_ = 0;
  WholeKeyCursor cursor_;
  WindowShelf::Slot slot_{cursor_.memory()};
  Status status_;
  // The current stored key, in a transaction or without a seat, and the value where it is a copy.
  std::string key_;
  std::string value_;
};

}  // namespace deltaleaf::internal
