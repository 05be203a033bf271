#include "tree/tree_cursor.h"

namespace deltaleaf::internal {

void TreeCursor::start(bool upward) {
  upward_ = upward;
  plain_end_ = 0;
  status_ = {};
  window_.misses = 0;
  window_.delta_limit = 0;
  if (reader_.closed()) status_ = reader_.why_closed();
}

// The key is copied first, as it may point into the window that is about to be replaced.
bool TreeCursor::seek(std::string_view key) {
  from_.assign(compare(key, lower_) < 0 ? lower_ : key);
  start(true);
  return compare(from_, upper_) < 0 && open_window(from_) && settle_upward();
}

bool TreeCursor::seek_before(std::string_view key) {
  from_.assign(compare(key, upper_) > 0 ? upper_ : key);
  start(false);
  return compare(from_, lower_) > 0 && open_window(from_) && settle_downward();
}

bool TreeCursor::turn_upward() { return seek(std::string(record_.key) + '\0'); }

bool TreeCursor::prev() { return upward_ ? seek_before(record_.key) : settle_downward(); }

bool TreeCursor::open_window(std::string_view from) {
  const Status fetched = reader_.fetch(moment_, from, upward_, upward_ ? upper_ : lower_, window_);
  if (!fetched) [[unlikely]] {
    if (on_damage_ == nullptr || fetched.error().code() == ErrorCode::closed) {
      status_ = fetched;
      plain_end_ = 0;
      return false;
    }
    (*on_damage_)(from, window_.edge, fetched.error());
  }
  records_ = window_.leaf ? window_.leaf->records() : Records{};
  index_ = last_index_ = delta_ = 0;
  if (!records_.empty()) {
    index_ = window_.leaf->search(from).index;
    // Only a window that ends inside its leaf needs a second search.
    if (!window_.whole_leaf) {
      last_index_ = window_.leaf->search(window_.edge).index;
    } else if (upward_) {
      last_index_ = records_.size();
    }
  }
  locate_delta();
  return true;
}

bool TreeCursor::open_next_window() {
  if (window_.edge == (upward_ ? upper_ : lower_)) return false;
  // Only separators that lie outside their parent's keys could send a scan round in circles.
  if (const int order = compare(window_.edge, from_); upward_ ? order <= 0 : order >= 0) {
    status_ = Error(ErrorCode::corruption, "the tree's inner nodes are out of order; run verify");
    plain_end_ = 0;
    return false;
  }
  from_.swap(window_.edge);
  return open_window(from_);
}

void TreeCursor::locate_delta() {
  delta_position_ = {last_index_, false};
  if (delta_ < window_.deltas.size() && !records_.empty()) {
    delta_position_ = window_.leaf->search(window_.delta(delta_).key);
  }
  if (upward_) plain_end_ = delta_position_.index;
}

bool TreeCursor::settle_upward() {
  while (true) {
    if (can_step()) {
      record_ = step();
      return true;
    }
    if (delta_ < window_.deltas.size()) {
      record_ = window_.delta(delta_++);
      if (delta_position_.exact) ++index_;
      locate_delta();
      if (record_.kind != Kind::remove) return true;
    } else if (!open_next_window()) {
      return false;
    }
  }
}

bool TreeCursor::settle_downward() {
  while (true) {
    if (index_ > delta_position_.index + (delta_position_.exact ? 1 : 0)) {
      record_ = records_[--index_];
      return true;
    }
    if (delta_ < window_.deltas.size()) {
      record_ = window_.delta(delta_++);
      if (delta_position_.exact) --index_;
      locate_delta();
      if (record_.kind != Kind::remove) return true;
    } else if (!open_next_window()) {
      return false;
    }
  }
}

}  // namespace deltaleaf::internal
