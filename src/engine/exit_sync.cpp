#include "engine/exit_sync.h"

#include <cstdlib>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "base/errors.h"
#include "base/signals_blocked.h"

namespace deltaleaf::internal {
namespace {

struct OpenWriters {
  ForkGuard fork;
  std::mutex mutex;
  std::map<const Engine*, std::weak_ptr<Engine>> engines;
  bool is_exiting = false;
};

// It is never destroyed. A forked child starts with none, since the mutex may be held.
OpenWriters& open_writers() {
  static std::atomic<OpenWriters*> current{new OpenWriters};
  OpenWriters* writers = current;
  if (!writers->fork.in_child()) return *writers;
  auto own = std::make_unique<OpenWriters>();
  return current.compare_exchange_strong(writers, own.get()) ? *own.release() : *writers;
}

// exit() may have been called from inside the store, by a callback or a signal handler, with locks
// held. So another thread does the work, and is left behind once it makes no progress.
void sync_or_give_up(const std::shared_ptr<Engine>& engine) {
  constexpr std::chrono::seconds kLongestDeviceCall{10};
  const auto task = std::make_shared<std::packaged_task<void()>>([engine] {
    const Epochs::Guard call = engine->state().enter();
    static_cast<void>(engine->sync());
  });
  const std::future<void> done = task->get_future();
  std::thread thread;
  try {
    const SignalsBlocked blocked;
    thread = std::thread([task] { (*task)(); });
  } catch (const std::system_error&) {
    return (*task)();
  }
  const Disk& disk = engine->storage().disk;
  for (std::uint64_t changes = disk.changes();
       done.wait_for(kLongestDeviceCall) != std::future_status::ready; changes = disk.changes()) {
    if (disk.changes() == changes) return thread.detach();
  }
  thread.join();
}

void sync_open_writers() noexcept {
  OpenWriters& writers = open_writers();
  std::unique_lock lock(writers.mutex);
  writers.is_exiting = true;
  const auto engines = std::exchange(writers.engines, {});
  lock.unlock();
  for (const auto& [address, open] : engines) {
    const std::shared_ptr<Engine> engine = open.lock();
    if (!engine) continue;
    engine->prepare_for_exit();
    if (engine->options().wal && !engine->maintenance().wal.has_unsynced()) continue;
    try {
      sync_or_give_up(engine);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): there is nobody to tell.
    }
  }
}

}  // namespace

void sync_at_exit(const std::shared_ptr<Engine>& engine) {
  [[maybe_unused]] static const int kRegistered = std::atexit(sync_open_writers);
  OpenWriters& writers = open_writers();
  const std::lock_guard lock(writers.mutex);
  if (writers.is_exiting) engine->prepare_for_exit();
  writers.engines[engine.get()] = engine;
}

void forget_at_exit(const Engine& engine) noexcept {
  if (engine.state().in_forked_child()) return;
  OpenWriters& writers = open_writers();
  const std::lock_guard lock(writers.mutex);
  writers.engines.erase(&engine);
}

}  // namespace deltaleaf::internal
