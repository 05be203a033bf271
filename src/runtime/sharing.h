#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "base/executor.h"
#include "base/signal.h"
#include "memory/budget_split.h"
#include "memory/cache_table.h"

namespace deltaleaf::internal {

/// Divides one budget among stores. It sets each one's share by its recent writes, and when memory
/// runs short has the threads flush the fullest segment of them all.
class Sharing {
 public:
  using Clock = std::chrono::steady_clock;

  class Member {
   public:
    /// These two take no lock. The second is 0 for a store that cannot flush.
    [[nodiscard]] virtual std::size_t pending_bytes() const = 0;
    [[nodiscard]] virtual std::size_t fullest_segment() const = 0;
    /// Flushes once. False if it could not.
    virtual bool give_memory_back() noexcept = 0;

   protected:
    explicit Member(BudgetPlan& plan) : plan_(plan) {}
    ~Member() = default;

   private:
    friend class Sharing;
    static constexpr std::size_t kNowhere = SIZE_MAX;

    BudgetPlan& plan_;
    // The Sharing's mutex guards the rest.
    std::size_t index_ = kNowhere;
    // The bytes that it has written, faded as of that much traffic in all.
    double weight_ = 0;
    double weighed_at_ = 0;
    std::size_t flushes_ = 0;
    Clock::time_point flush_began_;
    Clock::time_point rests_until_;
  };

  /// While it lives, so many more bytes are kept free.
  class Demand {
   public:
    Demand(Sharing* sharing, std::size_t bytes);
    Demand(const Demand&) = delete;
    Demand& operator=(const Demand&) = delete;
    ~Demand();

   private:
    Sharing* sharing_;
    std::size_t bytes_;
  };

  Sharing(const Pool& pool, const CacheTable& cache, const BudgetSplit& split, Executor& executor,
          std::size_t threads);

  /// How many flushes one store may have under way.
  [[nodiscard]] std::size_t flushers_per_store() const { return flushers_per_store_; }
  [[nodiscard]] std::size_t members() const { return member_count_; }
  std::size_t pending_bytes();
  void join(Member& member);
  /// Waits for its flushes. It does nothing for one that has not joined.
  void leave(Member& member);
  void count_writes(Member& member, std::uint64_t bytes);

  void relieve_if_short() {
    if (is_short()) relief_.wake();
  }
  /// For a writer that lacks memory: waits a moment for a flush to end. False if the threads are
  /// stuck or have nothing to flush, and the writer had better flush its own store.
  bool await_relief(Clock::time_point stalled_since);

 private:
  [[nodiscard]] bool is_short() const;
  Chore::Again relieve();
  // The caller of these holds the mutex.
  Member* pick();
  void rank(Clock::time_point now);
  [[nodiscard]] double recent_writes(const Member& member) const;
  [[nodiscard]] double even_share() const;
  void set_share(Member& member);

  const Pool& pool_;
  const CacheTable& cache_;
  const BudgetSplit& split_;
  const std::size_t flushers_per_store_;
  std::atomic<std::size_t> demanded_{0};
  std::atomic<Clock::time_point> last_move_{};
  std::atomic<Clock::time_point> waited_in_vain_{};
  Signal progress_;

  std::mutex mutex_;
  std::condition_variable flush_ended_;
  // The mutex guards these.
  std::vector<Member*> members_;
  // The next to be flushed, the most urgent last.
  std::vector<std::pair<double, Member*>> ranked_;
  double traffic_ = 0;
  std::size_t members_when_divided_ = 0;
  Published<std::size_t> member_count_;
  Published<std::size_t> leaving_;
  Chore relief_;
};

}  // namespace deltaleaf::internal
