#include "api/transaction_state.h"

#include "api/engine_of.h"
#include "format/changes.h"
#include "format/stored_key.h"
#include "tree/node/folding.h"

namespace deltaleaf::internal {
namespace {

Status no_savepoint() { return Error(ErrorCode::not_found, "the transaction has no savepoint"); }

}  // namespace

TransactionState::TransactionState(const std::shared_ptr<Engine>& engine) : engine_(engine) {
  const Epochs::Guard call = engine->state().enter();
  if (!engine->state().check_open()) return;
  Committer& committer = engine->maintenance().committer;
  // The keys of commits still on their way to the WAL were not kept, so it had better see those.
  static_cast<void>(committer.show_through(kept_.emplace(committer).since()));
  view_ = std::make_shared<View>(engine);
}

Status TransactionState::check_active() const {
  DELTALEAF_TRY(engine_->state().check_open());
  return view_ ? Status{} : Error(ErrorCode::closed, "the transaction has ended");
}

void TransactionState::end() noexcept {
  kept_.reset();
  view_.reset();
  writes_ = {};
  reads_.clear();
  emptied_.clear();
}

Result<bool> TransactionState::get(Tree tree, std::string_view user_key, std::string& value) {
  DELTALEAF_TRY(check_active());
  const std::string key = whole_key(tree, user_key);
  if (const auto own = writes_.map().find(key); own != writes_.map().end()) {
    const Record delta = OwnWrites::as_delta(*own);
    if (!shows(delta)) return false;
    if (delta.kind == Kind::put) {
      value = delta.value;
    } else {
      DELTALEAF_TRY(fold_own(key, delta.value, value));
    }
    return true;
  }
  if (writes_.removed().contains(key)) return false;
  return get_stored({tree, user_key}, value);
}

Result<bool> TransactionState::get_stored(const UserKey& user, std::string& value) {
  const RecordKey key(engine_->storage().geometry, user.tree, user.key);
  reads_.add_key(key.view());
  return view_->get(user.tree, key.view(), value);
}

// Of long keys, all with the same head count as read.
void TransactionState::note_read(std::string begin, std::string end) {
  const LongKeys keys(engine_->storage().geometry);
  if (begin < end) reads_.add(keys.lower_bound(std::move(begin)), keys.upper_bound(std::move(end)));
}

// Its operands are taken to come at the transaction's own moment.
bool TransactionState::shows(const Record& own) const {
  if (own.kind != Kind::steps) return own.kind == Kind::put;
  bool has_operand = false;
  for_each_step(own, [&](const Step& step) { has_operand |= step.is_open(); });
  return has_operand || first_step(own).until > view_->moment().time;
}

Status TransactionState::fold_own(std::string_view key, std::string_view steps,
                                  std::string& value) {
  DELTALEAF_TRY(check_active());
  const Step first = first_step({key, steps, Kind::steps});
  std::optional<std::string> folded;
  if (first.is_open()) {
    const Result<bool> found = get_stored(*split_stored_key(key), folded.emplace());
    DELTALEAF_TRY(found);
    if (!*found) folded.reset();
  } else if (first.until <= view_->moment().time) {
    steps = {first.bytes.end(), steps.end()};
  }
  const MergeOperator& merge_operator = engine_->maintenance().tree.rules.operator_for(key);
  DELTALEAF_TRY(Folding(engine_->storage(), merge_operator, key).apply(steps, folded));
  value = std::move(*folded);
  return {};
}

Status TransactionState::write(Tree tree, std::string_view key, Step step, const Expiry& expiry) {
  DELTALEAF_TRY(check_active());
  DELTALEAF_TRY(engine_->writer().check_sizes(key, step.bytes));
  DELTALEAF_TRY(ask_for(expiry, step));
  if (step.is_open()) {
    DELTALEAF_TRY(
        TreeSettings::check_operand(engine_->maintenance().tree.rules.of(tree), step.bytes));
  }
  start_ttl(step, engine_->timeline().clock());
  std::string stored = whole_key(tree, key);
  if (step.type != Step::Type::remove) emptied_.remove_key(stored);
  writes_.write(std::move(stored), step);
  return {};
}

Status TransactionState::remove_range(Tree tree, const KeyRange& range) {
  DELTALEAF_TRY(check_active());
  auto [begin, end] = whole_range(tree, range);
  if (begin != end) writes_.remove_range(std::move(begin), std::move(end));
  return {};
}

Status TransactionState::set_savepoint() {
  DELTALEAF_TRY(check_active());
  writes_.set_savepoint();
  return {};
}

Status TransactionState::rollback_to_savepoint() {
  DELTALEAF_TRY(check_active());
  emptied_.clear();
  ++rollbacks_;
  return writes_.rollback_to_savepoint() ? Status{} : no_savepoint();
}

Status TransactionState::release_savepoint() {
  DELTALEAF_TRY(check_active());
  return writes_.release_savepoint() ? Status{} : no_savepoint();
}

Status TransactionState::commit(WriteOptions options) {
  Epochs::Guard call = engine_->state().enter();
  Status status = catch_bad_alloc([&] {
    const Stopwatch timed = time_commit(*engine_, options);
    DELTALEAF_TRY(check_active());
    Step expiry;
    DELTALEAF_TRY(ask_for({options.ttl, options.expires_at}, expiry));
    std::string changes;
    writes_.move_to(changes);
    if (changes.empty()) return Status{};
    return engine_->batch_commit().run(
        changes, {.sync = options.sync, .reads = &reads_, .read_at = &view_->moment()}, expiry);
  });
  end();
  call = {};
  engine_->state().monitor.events.deliver_if_threadless();
  return engine_->review(std::move(status));
}

}  // namespace deltaleaf::internal
