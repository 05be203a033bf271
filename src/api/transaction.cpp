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
  return internal::get_from(*this, tree, key);
}

Result<bool> Transaction::get_into(Tree tree, std::string_view key, std::string& value) {
  if (!state_) return moved_from();
  return state_->get(tree, key, value);
}

Cursor Transaction::cursor(const CursorOptions& options) {
  return internal::Access::make<Cursor>(
      state_ ? std::make_unique<internal::CursorState>(state_, options) : nullptr);
}

Status Transaction::put(Tree tree, std::string_view key, std::string_view value) {
  return put(tree, key, value, Expiry{});
}

Status Transaction::put(Tree tree, std::string_view key, std::string_view value,
                        const Expiry& expiry) {
  return state_ ? state_->write(tree, key, {.bytes = value}, expiry) : moved_from();
}

Status Transaction::merge(Tree tree, std::string_view key, std::string_view operand,
                          const Expiry& expiry) {
  return state_ ? state_->write(tree, key, {internal::Step::Type::operand, operand}, expiry)
                : moved_from();
}

Status Transaction::remove(Tree tree, std::string_view key) {
  return state_ ? state_->write(tree, key, {internal::Step::Type::remove}) : moved_from();
}

Status Transaction::remove_range(Tree tree, const KeyRange& range) {
  return state_ ? state_->remove_range(tree, range) : moved_from();
}

Status Transaction::set_savepoint() { return state_ ? state_->set_savepoint() : moved_from(); }

Status Transaction::rollback_to_savepoint() {
  return state_ ? state_->rollback_to_savepoint() : moved_from();
}

Status Transaction::release_savepoint() {
  return state_ ? state_->release_savepoint() : moved_from();
}

Status Transaction::commit(WriteOptions options) {
  return state_ ? state_->commit(options) : moved_from();
}

void Transaction::rollback() {
  if (state_) state_->end();
}

}  // namespace deltaleaf
