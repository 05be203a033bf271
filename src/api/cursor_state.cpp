#include "api/cursor_state.h"

#include "format/resolver.h"
#include "format/stored_key.h"

namespace deltaleaf::internal {
namespace {

WholeKeyCursor cursor_within(const View& view, const CursorOptions& options) {
  const TreePrefix tree(options.tree);
  std::string upper = options.upper_bound ? tree.with(*options.upper_bound) : tree.end();
  if (!options.prefix.empty()) upper = std::min(upper, past_prefix(tree.with(options.prefix)));
  return {view.reader(), view.moment(), tree.with(std::max(options.lower_bound, options.prefix)),
          std::move(upper)};
}

}  // namespace

CursorState::CursorState(std::shared_ptr<Engine> engine, const CursorOptions& options)
    : own_view_(std::in_place, std::move(engine)),
      reader_(own_view_->reader()),
      tree_(options.tree),
      prefix_size_(TreePrefix(tree_).view().size()),
      cursor_(cursor_within(*own_view_, options)) {}

CursorState::CursorState(std::shared_ptr<View> view, const CursorOptions& options)
    : shared_view_(std::move(view)),
      reader_(shared_view_->reader()),
      tree_(options.tree),
      prefix_size_(TreePrefix(tree_).view().size()),
      cursor_(cursor_within(*shared_view_, options)) {}

CursorState::CursorState(std::shared_ptr<TransactionState> transaction,
                         const CursorOptions& options)
    : shared_view_(transaction->view() ? transaction->view()
                                       : std::make_shared<View>(transaction->engine())),
      transaction_(std::move(transaction)),
      reader_(shared_view_->reader()),
      tree_(options.tree),
      prefix_size_(TreePrefix(tree_).view().size()),
      cursor_(cursor_within(*shared_view_, options)) {}

CursorState::~CursorState() {
  WindowShelf& shelf = reader_.path().shelf;
  if (shelved_) shelf.take_back(slot_);
  if (seated_) shelf.leave_seat();
}

template <class Step>
void CursorState::run(CursorRecord& shown, Step step) {
  status_ = catch_bad_alloc([&]() -> Status {
    if (state_.refuses_reads()) return state_.why_closed();
    if (transaction_) {
      DELTALEAF_TRY(transaction_->check_active());
    }
    if (!is_known_to_show_) {
      const Result<bool> hidden = is_hidden(reader_, cursor_.moment(), tree_);
      is_known_to_show_ = hidden && !*hidden;
      if (!is_known_to_show_) return hidden.status();
    }
    const bool intact = !std::exchange(shelved_, false) || reader_.path().shelf.take_back(slot_);
    step(intact);
    rest(shown);
    return shown.valid ? Status{} : cursor_.status();
  });
  if (!status_) fail(shown);
}

void CursorState::fail(CursorRecord& shown) {
  shown = {};
  status_ =
      catch_bad_alloc([&] { return (own_view_ ? *own_view_ : *shared_view_).review(status_); });
}

void CursorState::rest(CursorRecord& shown) {
  constexpr std::size_t kSpareBytes = 128;
  WindowShelf& shelf = reader_.path().shelf;
  if (shown.valid && !seated_) seated_ = shelf.take_seat();
  may_step_ = seated_ && !transaction_ && expiry_ == kNever && !shows_steps_ && !cursor_.is_long();
  if (!shown.valid) {
    WindowMemory unused(cursor_.memory().pool);
    cursor_.memory().move_to(unused);
    if (std::exchange(seated_, false)) shelf.leave_seat();
  } else if (!seated_) {
    if (!transaction_) key_ = cursor_.record().key;
    if (shown.value.data() != value_.data()) value_ = shown.value;
    shown.key = after(key_, prefix_size_);
    shown.value = value_;
    shelf.put(slot_);
    shelved_ = true;
  }
  const bool shows_copy = shown.valid && shown.value.data() == value_.data();
  if (!shows_copy) value_.clear();
  if (value_.capacity() > value_.size() + kSpareBytes) value_.shrink_to_fit();
  if (shows_copy) shown.value = value_;
}

void CursorState::seek(std::optional<std::string_view> key, CursorRecord& shown) {
  run(shown, [&](bool) {
    if (key && key->size() > kKeyHeadSize) return go(whole_key(tree_, *key), true, shown);
    go(key ? StoredKey(tree_, *key).view() : cursor_.lower(), true, shown);
  });
}

void CursorState::seek_for_prev(std::optional<std::string_view> key, CursorRecord& shown) {
  run(shown,
      [&](bool) { go(key ? whole_key(tree_, *key) + '\0' : cursor_.upper(), false, shown); });
}

// Upward, `from` is included, and downward it is not.
void CursorState::go(std::string_view from, bool upward, CursorRecord& shown) {
  const bool valid = upward ? cursor_.seek(from) : cursor_.seek_before(from);
  if (!transaction_) return finish(valid, shown);
  from = upward ? std::max<std::string_view>(from, cursor_.lower())
                : std::min<std::string_view>(from, cursor_.upper());
  merge_own_writes(std::string(from), upward, valid, shown);
}

void CursorState::move(bool upward, CursorRecord& shown) {
  run(shown, [&](bool intact) {
    if (intact && !transaction_) return finish(upward ? cursor_.next() : cursor_.prev(), shown);
    const std::string from = upward ? key_ + '\0' : key_;
    if (!intact || upward != upward_ || rollbacks_ != transaction_->rollbacks())
      return go(from, upward, shown);
    bool valid = stored_valid_;
    if (valid && cursor_.record().key == key_) valid = upward ? cursor_.next() : cursor_.prev();
    merge_own_writes(from, upward, valid, shown);
  });
}

void CursorState::finish(bool valid, CursorRecord& shown) {
  if (valid) return show_any(cursor_.record(), shown);
  shown = {};
}

void CursorState::show_any(const Record& record, CursorRecord& shown) {
  show(record, shown);
  expiry_ = kNever;
  shows_steps_ = shows_own_steps_ = false;
  if (record.kind != Kind::steps) return;
  const Outcome outcome = outcome_of(record.value);
  const std::optional<std::string_view> plain = outcome.plain_value();
  expiry_ = outcome.until;
  shown.value = plain.value_or(outcome.steps);
  shown.value_on_device = shows_steps_ = !plain;
}

// Moves the TreeCursor out of the ranges that the transaction has removed. False if it was in none.
bool CursorState::pass_removed(bool upward) {
  const RangeSet::Range* range =
      stored_valid_ ? transaction_->writes().removed().find(cursor_.record().key, true) : nullptr;
  if (range == nullptr) return false;
  stored_valid_ = upward ? cursor_.seek(range->second) : cursor_.seek_before(range->first);
  return true;
}

// The TreeCursor is on the first stored record from `from` on. Moves it past those that the
// transaction has removed, and gives the own put that comes before the next one, if any.
std::optional<Record> CursorState::next_own_put(const std::string& from, bool upward,
                                                std::size_t& skipped) {
  const OwnWrites::Map& writes = transaction_->writes().map();
  for (auto own = writes.lower_bound(from); cursor_.status(); ++skipped) {
    while (pass_removed(upward)) {
    }
    if (upward ? own == writes.end() || own->first >= cursor_.upper()
               : own == writes.begin() || std::prev(own)->first < cursor_.lower()) {
      break;
    }
    const Record delta = OwnWrites::as_delta(upward ? *own++ : *--own);
    const int order = stored_valid_ ? compare(delta.key, cursor_.record().key) : 0;
    if (upward ? order > 0 : order < 0) break;
    if (transaction_->shows(delta)) return delta;
    if (const RangeSet::Range* emptied = transaction_->emptied().find(delta.key, true)) {
      const std::string& beyond = upward ? emptied->second : emptied->first;
      own = writes.lower_bound(beyond);
      stored_valid_ = upward ? cursor_.seek(beyond) : cursor_.seek_before(beyond);
    } else if (stored_valid_ && order == 0) {
      stored_valid_ = upward ? cursor_.next() : cursor_.prev();
    }
  }
  return std::nullopt;
}

// Shows the next stored record or own write, and counts the keys on the way as read.
void CursorState::merge_own_writes(std::string from, bool upward, bool stored_valid,
                                   CursorRecord& shown) {
  constexpr std::size_t kRemovesWorthNoting = 8;
  upward_ = upward;
  stored_valid_ = stored_valid;
  rollbacks_ = transaction_->rollbacks();
  std::size_t skipped = 0;
  if (const std::optional<Record> put = next_own_put(from, upward, skipped)) {
    // Copies, as the caller may overwrite this very key before moving on.
    key_ = put->key;
    value_ = put->value;
    show_any({key_, value_}, shown);
    if (put->kind == Kind::steps) {
      const bool is_on_stored = is_open(*put) && stored_valid_ && cursor_.record().key == key_;
      expiry_ = is_on_stored ? expiry_of(cursor_.record()) : first_step(*put).until;
      shown.value_on_device = shows_own_steps_ = true;
      if (!is_on_stored) value_ = closed(value_);
      shown.value = value_;
    }
  } else {
    finish(stored_valid_, shown);
    if (stored_valid_) key_ = cursor_.record().key;
  }
  if (skipped != 0) reader_.path().deltas_skipped.add(skipped);
  const bool worth_noting = skipped >= kRemovesWorthNoting && cursor_.status();
  if (upward) {
    if (worth_noting) transaction_->emptied().add(from, shown.valid ? key_ : cursor_.upper());
    transaction_->note_read(std::move(from), shown.valid ? key_ + '\0' : cursor_.upper());
  } else {
    if (worth_noting)
      transaction_->emptied().add(shown.valid ? key_ + '\0' : cursor_.lower(), from);
    transaction_->note_read(shown.valid ? key_ : cursor_.lower(), std::move(from));
  }
}

void CursorState::load_value(CursorRecord& shown) {
  // The next move then comes to rest, and frees the value.
  may_step_ = false;
  status_ = catch_bad_alloc([&] {
    if (shows_own_steps_) return transaction_->fold_own(key_, std::string(shown.value), value_);
    const RecordKey stored(reader_.path().storage.geometry, tree_, shown.key);
    const Record record{stored.view(), shown.value, shows_steps_ ? Kind::steps : Kind::put_large};
    return reader_.read_value(cursor_.moment(), record, value_);
  });
  if (!status_) return fail(shown);
  shown = {shown.key, value_, true, false};
}

}  // namespace deltaleaf::internal
