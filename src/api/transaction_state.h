#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "api/own_writes.h"
#include "api/view.h"
#include "base/range_set.h"

namespace deltaleaf::internal {

/// A snapshot, the private writes on top of it, and what was read. Its keys are whole keys.
class TransactionState {
 public:
  explicit TransactionState(const std::shared_ptr<Engine>& engine);
  TransactionState(const TransactionState&) = delete;
  TransactionState& operator=(const TransactionState&) = delete;
  ~TransactionState() { end(); }

  Status check_active() const;
  Result<bool> get(Tree tree, std::string_view user_key, std::string& value);
  Status write(Tree tree, std::string_view key, Step step, const Expiry& expiry = {});
  Status remove_range(Tree tree, const KeyRange& range);
  Status set_savepoint();
  Status rollback_to_savepoint();
  Status release_savepoint();

  /// Whether its own delta leaves the key with a record.
  [[nodiscard]] bool shows(const Record& own) const;
  /// The value that its own steps for `key` come to.
  Status fold_own(std::string_view key, std::string_view steps, std::string& value);
  Status commit(WriteOptions options);
  void end() noexcept;

  /// For cursors. The view is null once the transaction has ended.
  [[nodiscard]] const std::shared_ptr<View>& view() const { return view_; }
  [[nodiscard]] const std::shared_ptr<Engine>& engine() const { return engine_; }
  [[nodiscard]] const OwnWrites& writes() const { return writes_; }
  /// After one, a cursor may have passed over stored records that are there again.
  [[nodiscard]] std::uint64_t rollbacks() const { return rollbacks_; }
  void note_read(std::string begin, std::string end);
  /// Ranges that its own removes have left without a key, as far as its cursors have noticed.
  RangeSet& emptied() { return emptied_; }

 private:
  Result<bool> get_stored(const UserKey& user, std::string& value);

  std::shared_ptr<Engine> engine_;
  std::optional<RecentWritesKept> kept_;
  std::shared_ptr<View> view_;
  OwnWrites writes_;
  RangeSet reads_;
  RangeSet emptied_;
  std::uint64_t rollbacks_ = 0;
};

}  // namespace deltaleaf::internal
