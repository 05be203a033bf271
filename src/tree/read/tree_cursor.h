#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "tree/read/reader.h"

namespace deltaleaf::internal {

/// Walks the stored keys k with lower <= k < upper, as of a snapshot's moment. A record with steps
/// has all that its value depends on, and has not expired.
class TreeCursor {
 public:
  /// Told of each range that cannot be read, which the cursor then passes over.
  using OnDamage = std::function<void(std::string_view begin, std::string_view end, const Error&)>;

  TreeCursor(Reader& reader, const Moment& moment, std::string lower, std::string upper)
      : path_(reader.path()),
        moment_(moment),
        lower_(std::move(lower)),
        upper_(std::move(upper)),
        window_(path_.storage.pool) {}

  /// For upward walks.
  void skip_damage(const OnDamage& on_damage) { on_damage_ = &on_damage; }

  // Each returns whether the cursor is on a record.

  /// To the first key at or after `key`.
  bool seek(std::string_view key);
  /// To the last key before `key`.
  bool seek_before(std::string_view key);
  /// These two require a record.
  bool next() { return try_step(record_) || (upward_ ? settle(false) : turn_upward()); }
  bool prev();

  /// If the next record upward is simply the leaf's next, and has no steps, this moves to it in
  /// fewer instructions than next(). Of record() it keeps only the key up to date.
  bool try_step(Record& record, std::size_t longest_key = SIZE_MAX) {
    if (index_ >= plain_end_) return false;
    const Record next = records_[index_];
    if (next.kind == Kind::steps || next.key.size() > longest_key) [[unlikely]] {
      return false;
    }
    ++index_;
    record = next;
    record_.key = next.key;
    return true;
  }

  /// Lasts until the cursor moves.
  [[nodiscard]] const Record& record() const { return record_; }
  const Status& status() const { return status_; }
  [[nodiscard]] const Moment& moment() const { return moment_; }
  [[nodiscard]] const std::string& lower() const { return lower_; }
  [[nodiscard]] const std::string& upper() const { return upper_; }
  /// Once that has been emptied, the next move must be a seek.
  WindowMemory& memory() { return window_; }

 private:
  /// The stretch without keys that one move has crossed so far.
  struct Crossing;

  bool start(bool upward);
  bool turn_upward();
  [[nodiscard]] const std::string& limit() const { return upward_ ? upper_ : lower_; }
  bool open_window();
  bool open_next_window();
  void take_next_delta();
  bool step_in_leaf();
  bool complete_steps(bool is_delta);
  [[nodiscard]] bool may_skip(const Error& failure) const;
  bool settle(bool from_window_start);
  void remember(const Crossing& crossing, bool found);

  // Upward, the leaf's next record is at index_; downward, before it.
  std::size_t index_ = 0;
  // The records up to here come before the next delta. It is 0 while going downward.
  std::size_t plain_end_ = 0;
  Records records_;
  Record record_;
  bool upward_ = true;
  // Where the leaf's records in the window end.
  std::size_t last_index_ = 0;
  // The window's next delta, its place in the leaf, and where the one after it starts.
  std::optional<Record> delta_;
  Node::Position delta_position_{};
  std::size_t delta_offset_ = 0;

  ReadPath& path_;
  const Moment& moment_;
  const std::string lower_;
  const std::string upper_;
  const OnDamage* on_damage_ = nullptr;
  Window window_;
  // Where the window starts.
  std::string from_;
  Status status_;
  // Holds the record's steps, if they had to be gathered.
  std::unique_ptr<StepStack> stack_;
};

}  // namespace deltaleaf::internal
