#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "api/view.h"
#include "base/range_set.h"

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
  void end() noexcept;

  /// For cursors. The view is null once the transaction has ended.
  [[nodiscard]] const std::shared_ptr<View>& view() const { return view_; }
  [[nodiscard]] const std::shared_ptr<Engine>& engine() const { return engine_; }
  [[nodiscard]] const Writes& writes() const { return writes_; }
  RangeSet& reads() { return reads_; }
  /// Ranges that its own removes have left without a key, as far as its cursors have noticed.
  RangeSet& emptied() { return emptied_; }
  static Record as_delta(const Writes::value_type& write) {
    return write.second ? Record{write.first, *write.second}
                        : Record{write.first, {}, Kind::remove};
  }

 private:
  std::shared_ptr<Engine> engine_;
  // Set while the recent writes after it are kept.
  std::optional<Sequence> opened_;
  std::shared_ptr<View> view_;
  Writes writes_;
  std::size_t size_ = 0;
  RangeSet reads_;
  RangeSet emptied_;
};

}  // namespace deltaleaf::internal
