#include "engine/follower.h"

#include "base/errors.h"

namespace deltaleaf::internal {

Result<std::shared_ptr<Follower>> Follower::open(Site site) {
  MomentOpener opener(std::move(site));
  Result<std::shared_ptr<Engine>> engine = opener.open();
  if (!engine) return opener.site().cannot_open(engine.error());
  return std::make_shared<Follower>(std::move(opener), std::move(*engine));
}

Status Follower::refresh() {
  // In a forked child the mutex may be held for good.
  DELTALEAF_TRY(engine()->state().check_open());
  const std::lock_guard lock(mutex_);
  const std::size_t old = newest_;
  DELTALEAF_TRY(engines_[old]->state().check_open());
  if (opener_.catch_up(*engines_[old])) return {};
  Result<std::shared_ptr<Engine>> opened = opener_.open();
  if (!opened) return with_context(opened.error(), "cannot refresh the store");
  (*opened)->timeline().clock().start_from(engines_[old]->timeline().clock());
  std::erase_if(older_, [](const std::weak_ptr<Engine>& engine) { return engine.expired(); });
  older_.emplace_back(engines_[old]);
  engines_[1 - old] = std::move(*opened);
  newest_ = 1 - old;
  users_.wait_for_all();
  // The handler must not come to hold the last reference, and wait for itself.
  engines_[old]->state().monitor.events.stop();
  engines_[old].reset();
  return {};
}

void Follower::keep_tree_options(std::string_view name, const TreeOptions& options) {
  const std::lock_guard lock(mutex_);
  opener_.site().options.trees[name] = options;
}

void Follower::close() noexcept {
  if (engine()->state().in_forked_child()) return;
  const std::lock_guard lock(mutex_);
  for (const std::weak_ptr<Engine>& older : older_) {
    if (const std::shared_ptr<Engine> held = older.lock()) static_cast<void>(held->close(false));
  }
  static_cast<void>(engines_[newest_]->close());
  opener_.site().device.reset();
  opener_.site().file.reset();
}

}  // namespace deltaleaf::internal
