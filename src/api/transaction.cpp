#include "deltaleaf/transaction.h"

#include "api/access.h"
#include "api/cursor_state.h"
#include "api/transaction_state.h"
#include "format/stored_key.h"

namespace deltaleaf {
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
