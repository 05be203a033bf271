#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "tree/reader.h"

namespace deltaleaf::internal {

/// Walks the stored keys k with lower <= k < upper, as of a registered moment.
class TreeCursor {
 public:
  /// Told of each range that cannot be read, which the cursor then passes over.
  using OnDamage = std::function<void(std::string_view begin, std::string_view end, const Error&)>;

  TreeCursor(Reader& reader, const Moment& moment, std::string lower, std::string upper)
      : reader_(reader), moment_(moment), lower_(std::move(lower)), upper_(std::move(upper)) {}

  /// For upward walks.
  void skip_damage(const OnDamage& on_damage) { on_damage_ = &on_damage; }

  // Each returns whether the cursor is on a record.

  /// To the first key at or after `key`.
  bool seek(std::string_view key);
  /// To the last key before `key`.
  bool seek_before(std::string_view key);
  /// These two require a record.
  bool next() {
    if (!can_step()) return upward_ ? settle_upward() : turn_upward();
    record_ = step();
    return true;
  }
  bool prev();

  /// Whether the next record upward is simply the leaf's next. If so, step() moves to it, in fewer
  /// instructions than next(), and leaves record() behind.
  [[nodiscard]] bool can_step() const { return index_ < plain_end_; }
  Record step() { return records_[index_++]; }
  /// Lets record() catch up with step().
  void stepped_to(std::string_view key) { record_.key = key; }

  /// Lasts until the cursor moves.
  [[nodiscard]] const Record& record() const { return record_; }
  const Status& status() const { return status_; }
  [[nodiscard]] const std::string& lower() const { return lower_; }
  [[nodiscard]] const std::string& upper() const { return upper_; }

 private:
  void start(bool upward);
  bool turn_upward();
  bool open_window(std::string_view from);
  bool open_next_window();
  void locate_delta();
  bool settle_upward();
  bool settle_downward();

  // Upward, the leaf's next record is at index_; downward, before it.
  std::size_t index_ = 0;
  // The records up to here come before the next delta. It is 0 while going downward.
  std::size_t plain_end_ = 0;
  Records records_;
  Record record_;
  bool upward_ = true;
  // Where the leaf's records in the window end.
  std::size_t last_index_ = 0;
  std::size_t delta_ = 0;
  Node::Position delta_position_{};

  Reader& reader_;
  const Moment& moment_;
  const std::string lower_;
  const std::string upper_;
  const OnDamage* on_damage_ = nullptr;
  Window window_;
  std::string from_;
  Status status_;
};

}  // namespace deltaleaf::internal
