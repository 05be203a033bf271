#include "api/transaction_state.h"

#include "format/changes.h"
#include "format/stored_key.h"

namespace deltaleaf::internal {

TransactionState::TransactionState(const std::shared_ptr<Engine>& engine) : engine_(engine) {
  const Epochs::Guard call = engine->state().enter();
  if (!engine->state().check_open()) return;
  Committer& committer = engine->maintenance().committer;
  opened_ = committer.with_recent_writes([](RecentWrites& recent, Sequence newest) {
    recent.open(newest);
    return newest;
  });
  try {
    // The keys of commits still on their way to the WAL were not kept, so it had better see those.
    static_cast<void>(committer.show_through(*opened_));
    view_ = std::make_shared<View>(engine);
  } catch (...) {
    end();
    throw;
  }
}

Status TransactionState::check_active() const {
  DELTALEAF_TRY(engine_->state().check_open());
  return view_ ? Status{} : Error(ErrorCode::closed, "the transaction has ended");
}

void TransactionState::end() noexcept {
  if (opened_ && !engine_->state().in_forked_child()) {
    engine_->maintenance().committer.with_recent_writes(
        [&](RecentWrites& recent, Sequence) { recent.close(*opened_); });
  }
  opened_.reset();
  view_.reset();
  writes_.clear();
  reads_.clear();
  emptied_.clear();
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
  const Writer& writer = engine_->writer();
  std::string stored = TreePrefix(tree).with(key);
  std::size_t size = size_ + writer.batch_share(key, value.value_or(""));
  if (const auto old = writes_.find(stored); old != writes_.end()) {
    size -= writer.batch_share(key, as_delta(*old).value);
  }
  if (size > writer.max_batch_size()) return writer.batch_too_large();
  if (value) emptied_.remove_key(stored);
  writes_.insert_or_assign(std::move(stored), std::optional<std::string>(value));
  size_ = size;
  return {};
}

Status TransactionState::commit(WriteOptions options, std::string more) {
  const Epochs::Guard call = engine_->state().enter();
  Status status = catch_bad_alloc([&] {
    DELTALEAF_TRY(check_active());
    for (const Writes::value_type& write : writes_) append_change(more, {}, as_delta(write));
    writes_.clear();
    if (more.empty()) return Status{};
    return engine_->writer().write_changes(
        more, {.sync = options.sync, .reads = &reads_, .read_at = &view_->moment()});
  });
  end();
  return status;
}

}  // namespace deltaleaf::internal
