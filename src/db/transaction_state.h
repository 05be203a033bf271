#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "db/recent_writes.h"
#include "db/view.h"

namespace deltaleaf::internal {

/// A snapshot, the private writes on top of it, and what was read. Its keys are stored keys.
class TransactionState {
 public:
  /// Nothing stands for a remove.
  using Writes = std::map<std::string, std::optional<std::string>, std::less<>>;

  explicit TransactionState(const std::shared_ptr<Engine>& engine);
  TransactionState(const TransactionState&) = delete;
  TransactionState& operator=(const TransactionState&) = delete;
  ~TransactionState() { end(); }

  Status check_active() const;
  Result<std::optional<std::string>> get(std::string_view key);
  Status write(Tree tree, std::string_view key, std::optional<std::string_view> value);
  /// Commits `more` changes along with its own, and ends.
  Status commit(WriteOptions options, std::string more = {});
  void end();

  /// For cursors. The view is null once the transaction has ended.
  [[nodiscard]] const std::shared_ptr<View>& view() const { return view_; }
  [[nodiscard]] const std::shared_ptr<Engine>& engine() const { return engine_; }
  [[nodiscard]] const Writes& writes() const { return writes_; }
  ReadSet& reads() { return reads_; }

 private:
  std::shared_ptr<Engine> engine_;
  Sequence opened_ = Sequence::none;
  std::shared_ptr<View> view_;
  Status unusable_;
  Writes writes_;
  std::size_t size_ = 0;
  ReadSet reads_;
};

}  // namespace deltaleaf::internal
