#pragma once

#include <memory>
#include <string>

#include "format/long_keys.h"
#include "tree/read/tree_cursor.h"

namespace deltaleaf::internal {

/// A TreeCursor for whole keys: it puts long ones together from their pieces. A move from or to one
/// of those seeks once for each piece.
class WholeKeyCursor {
 public:
  WholeKeyCursor(Reader& reader, const Moment& moment, std::string lower, std::string upper);

  bool seek(std::string_view key);
  bool seek_before(std::string_view key);
  bool next() { return is_long() ? seek(long_->key + '\0') : settle_upward(stored_.next()); }
  bool prev() {
    return is_long() ? seek_before(std::string(long_->key)) : settle_downward(stored_.prev());
  }

  /// As TreeCursor's. It requires a key that is not long, and stops before one that is.
  bool try_step(Record& record) { return stored_.try_step(record, keys_.longest_plain()); }

  [[nodiscard]] bool is_long() const { return long_ && !long_->key.empty(); }
  [[nodiscard]] Record record() const {
    const Record& stored = stored_.record();
    return {is_long() ? long_->key : stored.key, stored.value, stored.kind};
  }
  const Status& status() const { return stored_.status(); }
  [[nodiscard]] const Moment& moment() const { return stored_.moment(); }
  [[nodiscard]] const std::string& lower() const { return long_ ? long_->lower : stored_.lower(); }
  [[nodiscard]] const std::string& upper() const { return long_ ? long_->upper : stored_.upper(); }
  WindowMemory& memory() { return stored_.memory(); }

 private:
  struct Long {
    std::string lower;
    std::string upper;
    /// Empty unless the record's key is long.
    std::string key{};
  };

  /// These two go on from where the TreeCursor has come to.
  bool settle_upward(bool valid);
  bool settle_downward(bool valid);
  /// To the key so far, these add the rest of the first key from `bound` on, or of the last one
  /// before it. They leave it as it was if the list has none.
  bool first_in(const PieceList& list, std::string_view bound);
  bool last_in(const PieceList& list, std::optional<std::string_view> bound);
  bool is_in(const PieceList& list, std::string& piece) const;

  const LongKeys keys_;
  // Null in a store without long keys, so that its cursors stay small.
  const std::unique_ptr<Long> long_;
  TreeCursor stored_;
};

}  // namespace deltaleaf::internal
