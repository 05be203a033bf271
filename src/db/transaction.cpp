#include "deltaleaf/transaction.h"

#include "db/access.h"
#include "db/cursor_state.h"
#include "db/transaction_state.h"
#include "db/writes.h"
#include "format/changes.h"
#include "format/stored_key.h"

namespace deltaleaf {
namespace internal {

TransactionState::TransactionState(const std::shared_ptr<Engine>& engine) : engine_(engine) {
  const Epochs::Guard call = engine->enter();
  if (unusable_ = engine->check_open(); !unusable_) return;
  opened_ = engine->committer.open_transaction();
  // The keys of commits still on their way to the WAL were not kept, so it must see those commits.
  if (engine->timeline.visible() < opened_ && engine->committer.await_synced_commits()) {
    engine->timeline.publish(opened_);
  }
  view_ = std::make_shared<View>(engine);
}

Status TransactionState::check_active() const {
  DELTALEAF_TRY(unusable_);
  return engine_->check_open();
}

void TransactionState::end() {
  if (!view_) return;
  if (!engine_->reader.in_forked_child()) engine_->committer.close_transaction(opened_);
  view_.reset();
  writes_.clear();
  reads_ = {};
  unusable_ = Error(ErrorCode::closed, "the transaction has ended");
}

Result<std::optional<std::string>> TransactionState::get(std::string_view key) {
  DELTALEAF_TRY(check_active());
  if (const auto own = writes_.find(key); own != writes_.end()) return own->second;
  reads_.add_key(key);
  return view_->get(key);
}

Status TransactionState::write(Tree tree, std::string_view key,
                               std::optional<std::string_view> value) {
  DELTALEAF_TRY(check_active());
  DELTALEAF_TRY(check_sizes(key, value.value_or("")));
  std::string stored = TreePrefix(tree).with(key);
  std::size_t size = size_ + batch_share(*engine_, key, value.value_or(""));
  if (const auto old = writes_.find(stored); old != writes_.end()) {
    size -= batch_share(*engine_, key, old->second ? std::string_view(*old->second) : "");
  }
  if (size > max_batch_size(*engine_)) return batch_too_large(*engine_);
  size_ = size;
  writes_.insert_or_assign(std::move(stored), std::optional<std::string>(value));
  return {};
}

Status TransactionState::commit(WriteOptions options, std::string more) {
  const Epochs::Guard call = engine_->enter();
  Status status = check_active();
  if (status && !(writes_.empty() && more.empty())) {
    for (const auto& [key, value] : writes_) {
      append_change(more, {}, value ? Record{key, *value} : Record{key, {}, Kind::remove});
    }
    writes_.clear();
    const Sequence read_at = view_->moment().sequence;
    status = read_at < opened_ && !reads_.empty()
                 ? Error(ErrorCode::conflict, "an earlier commit was in doubt; run it again")
                 : write_changes(*engine_, more,
                                 {.sync = options.sync, .reads = &reads_, .read_at = read_at});
  }
  end();
  return status;
}

}  // namespace internal

namespace {

Error moved_from() { return {ErrorCode::closed, "the transaction was moved from"}; }

}  // namespace

Transaction::Transaction(std::shared_ptr<internal::TransactionState> state)
    : state_(std::move(state)) {}
Transaction::Transaction(Transaction&& other) noexcept = default;
Transaction::~Transaction() { rollback(); }

Transaction& Transaction::operator=(Transaction&& other) noexcept {
  if (this != &other) {
    rollback();
    state_ = std::move(other.state_);
  }
  return *this;
}

Result<std::optional<std::string>> Transaction::get(Tree tree, std::string_view key) {
  if (!state_) return moved_from();
  return state_->get(internal::StoredKey(tree, key).view());
}

Cursor Transaction::cursor(const CursorOptions& options) {
  return internal::Access::make<Cursor>(
      state_ ? std::make_unique<internal::CursorState>(state_, options) : nullptr);
}

Status Transaction::put(Tree tree, std::string_view key, std::string_view value) {
  return state_ ? state_->write(tree, key, value) : moved_from();
}

Status Transaction::remove(Tree tree, std::string_view key) {
  return state_ ? state_->write(tree, key, std::nullopt) : moved_from();
}

Status Transaction::commit(WriteOptions options) {
  return state_ ? state_->commit(options) : moved_from();
}

void Transaction::rollback() {
  if (state_) state_->end();
}

}  // namespace deltaleaf
