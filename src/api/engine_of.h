#pragma once

#include <memory>

#include "base/errors.h"
#include "deltaleaf/db.h"
#include "engine/follower.h"

namespace deltaleaf::internal {

/// The engine that one call of a Db works on. It is null for a Db that was moved from.
class EngineOf {
 public:
  explicit EngineOf(const Db& db)
      : held_(db.follower_ ? db.follower_->engine() : nullptr),
        engine_(db.follower_ ? held_ : db.engine_) {}
  EngineOf(const EngineOf&) = delete;
  EngineOf& operator=(const EngineOf&) = delete;

  [[nodiscard]] const std::shared_ptr<Engine>& get() const { return engine_; }

 private:
  const std::shared_ptr<Engine> held_;
  const std::shared_ptr<Engine>& engine_;
};

/// Runs `call` on the store's engine, so that close() waits for it.
template <class Call>
auto while_open(const Db& db, Call call) -> decltype(call(std::declval<Engine&>())) {
  const EngineOf of(db);
  Engine* const engine = of.get().get();
  if (engine == nullptr) return closed_error();
  auto outcome = [&]() -> decltype(call(*engine)) {
    const Epochs::Guard entered = engine->state().enter();
    DELTALEAF_TRY(engine->state().check_open());
    return call(*engine);
  }();
  engine->state().monitor.events.deliver_if_threadless();
  return engine->review(std::move(outcome));
}

/// Times a commit for the stats.
inline Stopwatch time_commit(Engine& engine, const WriteOptions& options) {
  Monitor& monitor = engine.state().monitor;
  return options.sync && engine.options().wal ? Stopwatch(monitor.synced_commits)
                                              : Stopwatch(monitor.commits);
}

}  // namespace deltaleaf::internal
