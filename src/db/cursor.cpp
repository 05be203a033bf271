#include "deltaleaf/cursor.h"

#include "db/cursor_state.h"
#include "format/stored_key.h"

namespace deltaleaf {
namespace internal {
namespace {

TreeCursor cursor_within(const View& view, const CursorOptions& options) {
  const TreePrefix tree(options.tree);
  std::string upper = options.upper_bound ? tree.with(*options.upper_bound) : tree.end();
  if (!options.prefix.empty()) {
    // The tree's own prefix ends in a byte that can be raised.
    std::string past_prefix = tree.with(options.prefix);
    while (past_prefix.back() == '\xff') past_prefix.pop_back();
    ++past_prefix.back();
    upper = std::min(upper, past_prefix);
  }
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

bool CursorState::check_usable(CursorRecord& shown) {
  status_ = transaction_       ? transaction_->check_active()
            : reader_.closed() ? Status(reader_.why_closed())
                               : Status{};
  if (!status_) shown = {};
  return status_.ok();
}

void CursorState::seek(std::optional<std::string_view> key, CursorRecord& shown) {
  go(key ? StoredKey(tree_, *key).view() : cursor_.lower(), true, shown);
}

void CursorState::seek_for_prev(std::optional<std::string_view> key, CursorRecord& shown) {
  go(key ? std::string(StoredKey(tree_, *key).view()) + '\0' : cursor_.upper(), false, shown);
}

// Upward, `from` is included, and downward it is not.
void CursorState::go(std::string_view from, bool upward, CursorRecord& shown) {
  if (!check_usable(shown)) return;
  const bool valid = upward ? cursor_.seek(from) : cursor_.seek_before(from);
  if (plain_) return finish(valid, shown);
  from = upward ? std::max<std::string_view>(from, cursor_.lower())
                : std::min<std::string_view>(from, cursor_.upper());
  merge_own_writes(std::string(from), upward, valid, shown);
}

void CursorState::move(bool upward, CursorRecord& shown) {
  if (!check_usable(shown)) return;
  if (plain_) return finish(upward ? cursor_.next() : cursor_.prev(), shown);
  const std::string from = upward ? key_ + '\0' : key_;
  if (upward != upward_) return go(from, upward, shown);
  bool valid = stored_valid_;
  if (valid && cursor_.record().key == key_) valid = upward ? cursor_.next() : cursor_.prev();
  merge_own_writes(from, upward, valid, shown);
}

void CursorState::finish(bool valid, CursorRecord& shown) {
  if (valid) return show(cursor_.record(), shown);
  shown = {};
  status_ = cursor_.status();
}

// The TreeCursor is on the first stored record from `from` on. Shows that or an own write,
// whichever comes first, and counts the keys on the way as read.
void CursorState::merge_own_writes(std::string from, bool upward, bool stored_valid,
                                   CursorRecord& shown) {
  const TransactionState::Writes& writes = transaction_->writes();
  auto own = writes.lower_bound(from);
  const auto step_own = [&] {
    if (upward) return own != writes.end() && own->first < cursor_.upper() ? &*own++ : nullptr;
    return own != writes.begin() && std::prev(own)->first >= cursor_.lower() ? &*--own : nullptr;
  };
  const auto* write = step_own();
  for (; write != nullptr && cursor_.status(); write = step_own()) {
    const int order = stored_valid ? compare(write->first, cursor_.record().key) : 0;
    if (stored_valid && (upward ? order > 0 : order < 0)) {
      write = nullptr;
      break;
    }
    if (write->second) break;
    if (stored_valid && order == 0) stored_valid = upward ? cursor_.next() : cursor_.prev();
  }
  upward_ = upward;
  stored_valid_ = stored_valid;
  if (write != nullptr && cursor_.status()) {
    // Copies, as the caller may overwrite this very key before moving on.
    key_ = write->first;
    value_ = *write->second;
    show({key_, value_}, shown);
  } else {
    finish(stored_valid, shown);
    if (stored_valid) key_ = cursor_.record().key;
  }
  if (upward) {
    transaction_->reads().add(std::move(from), shown.valid ? key_ + '\0' : cursor_.upper());
  } else {
    transaction_->reads().add(shown.valid ? key_ : cursor_.lower(), std::move(from));
  }
}

void CursorState::load_value(CursorRecord& shown) {
  status_ = reader_.read_large(LargeValueRef::decode(shown.value), value_);
  shown = status_ ? CursorRecord{shown.key, value_, true, false} : CursorRecord{};
}

}  // namespace internal

Cursor::Cursor(std::unique_ptr<internal::CursorState> state) : state_(std::move(state)) {}

Cursor::Cursor(Cursor&& other) noexcept
    : state_(std::move(other.state_)), record_(std::exchange(other.record_, {})) {}

Cursor& Cursor::operator=(Cursor&& other) noexcept {
  Cursor taken(std::move(other));
  std::swap(state_, taken.state_);
  std::swap(record_, taken.record_);
  return *this;
}

Cursor::~Cursor() {
  // Its memory goes back under a lock, which a forked child may never get.
  if (state_ && state_->in_forked_child()) static_cast<void>(state_.release());
}

void Cursor::seek(std::string_view key) {
  if (state_) state_->seek(key, record_);
}

void Cursor::seek_for_prev(std::string_view key) {
  if (state_) state_->seek_for_prev(key, record_);
}

void Cursor::first() {
  if (state_) state_->seek(std::nullopt, record_);
}

void Cursor::last() {
  if (state_) state_->seek_for_prev(std::nullopt, record_);
}

void Cursor::next() {
  if (record_.valid && !state_->try_step(record_)) state_->move(true, record_);
}

void Cursor::prev() {
  if (record_.valid) state_->move(false, record_);
}

void Cursor::load_value() const { state_->load_value(record_); }

Status Cursor::status() const {
  return state_ ? state_->status() : Status(internal::closed_error());
}

}  // namespace deltaleaf
