#pragma once

#include <optional>

#include "base/bytes.h"
#include "format/record.h"
#include "format/steps.h"

namespace deltaleaf::internal {

// What a delta means. Point reads, cursors, transactions, the leaf decoder and rebases all ask
// here.

/// What a key holds once `delta` has been applied to it. Unless that is_open(), it does not depend
/// on what was there before, so a lookup may stop at the newest.
[[gnu::always_inline]] inline std::optional<Record> resolve(const Record& delta) {
  return delta.kind == Kind::remove ? std::nullopt : std::optional(delta);
}

/// Lays sorted deltas, one for each key, over sorted base records that the caller walks.
/// `delta_at(i)` gives the deltas, and `keep(record)` gets what they resolve to, until it returns
/// false.
template <class DeltaAt, class Keep>
class DeltaOverlay {
 public:
  enum class Base : std::uint8_t {
    stays,
    is_replaced,
    /// An open delta lies on it. Call extend() next.
    is_extended,
    stop,
  };

  DeltaOverlay(std::size_t count, DeltaAt delta_at, Keep keep)
      : count_(count), delta_at_(delta_at), keep_(keep) {
    if (count_ != 0) next_ = delta_at_(0);
  }

  /// Applies the deltas up to the next base record's key, and tells what becomes of that record.
  [[gnu::always_inline]] Base reach(std::string_view key) {
    while (index_ < count_) {
      const int order = compare(next_.key, key);
      if (order > 0) break;
      if (order == 0 && is_open(next_)) [[unlikely]] {
        return Base::is_extended;
      }
      if (!apply_next()) return Base::stop;
      if (order == 0) return Base::is_replaced;
    }
    return Base::stays;
  }

  /// Keeps the record and its open delta as one, which lasts as long as `stack` is unchanged. False
  /// if `keep` stopped it.
  bool extend(const Record& base, StepStack& stack) {
    stack.clear();
    stack.put_under(next_);
    stack.put_under(base);
    next_.value = stack.steps();
    return apply_next();
  }

  /// Applies those after the last base record. False if `keep` stopped it.
  bool finish() {
    while (index_ < count_) {
      if (!apply_next()) return false;
    }
    return true;
  }

 private:
  [[gnu::always_inline]] bool apply_next() {
    const std::optional<Record> record = resolve(next_);
    if (record && !keep_(*record)) return false;
    if (++index_ < count_) next_ = delta_at_(index_);
    return true;
  }

  std::size_t index_ = 0;
  std::size_t count_;
  Record next_;
  DeltaAt delta_at_;
  Keep keep_;
};

}  // namespace deltaleaf::internal
