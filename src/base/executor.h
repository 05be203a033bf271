#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "deltaleaf/status.h"

namespace deltaleaf::internal {

class Chore;

/// Threads that run chores in the order in which they were woken. A thread starts when a chore or
/// a timer finds none free, and sleeps for as long as nothing is due.
class Executor {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Executor(std::size_t most_threads) : most_threads_(most_threads) {
    threads_.reserve(most_threads);
  }
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor() { stop(); }

  /// Starts the first thread. If the system refuses later ones, fewer do the work.
  Status start();
  /// Every chore must have stopped.
  void stop();
  [[nodiscard]] std::size_t threads();

 private:
  friend class Chore;
  using Timers = std::multimap<Clock::time_point, Chore*>;

  void work();
  // The caller of these holds the mutex.
  void run(Chore& chore, std::unique_lock<std::mutex>& lock);
  void enqueue(Chore& chore);
  void dequeue(Chore& chore);
  void set_timer(Chore& chore, Clock::time_point time);
  void cancel_timer(Chore& chore);
  void find_threads();
  bool spawn() noexcept;

  const std::size_t most_threads_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable chore_ended_;
  std::list<Chore*> queue_;
  Timers timers_;
  std::vector<std::thread> threads_;
  std::size_t idle_ = 0;
  // One idle thread waits for the first timer, so that the others can sleep on.
  bool timers_are_watched_ = false;
  bool stopped_ = false;
};

/// Work that recurs. Waking it takes no memory, and does nothing before start() or after stop().
class Chore {
 public:
  /// How soon to run again. Without it, the chore waits to be woken.
  using Again = std::optional<Executor::Clock::duration>;

  struct Terms {
    std::size_t most_at_once = 1;
    /// It goes to the head of the queue.
    bool is_urgent = false;
  };

  Chore() = default;
  Chore(const Chore&) = delete;
  Chore& operator=(const Chore&) = delete;
  ~Chore() { stop(); }

  /// Call it before other threads know of the chore. `run` must not throw.
  void start(Executor& executor, Terms terms, std::function<Again()> run);
  /// Waits for the runs under way, but for the caller's own: a run may have called exit().
  void stop();

  /// A run begins after this call.
  void wake() {
    if (executor_ != nullptr && !is_wanted_.exchange(true)) enqueue();
  }
  void wake_within(Executor::Clock::duration delay);

 private:
  friend class Executor;

  void enqueue();

  Executor* executor_ = nullptr;
  Terms terms_;
  std::function<Again()> run_;
  std::atomic<bool> is_wanted_{false};
  // The executor's mutex guards the rest. These two hold its entries while the executor does not.
  std::list<Chore*> place_;
  Executor::Timers::node_type timer_;
  std::list<Chore*>::iterator queued_at_;
  Executor::Timers::iterator timer_at_;
  std::size_t running_ = 0;
  bool stopped_ = false;
};

}  // namespace deltaleaf::internal
