#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

namespace deltaleaf::internal {

/// A few threads, started on demand, for work that its owner can also do by itself.
class WorkerPool {
 public:
  class Job {
   public:
    virtual void run() noexcept = 0;

   protected:
    ~Job() = default;

   private:
    friend class WorkerPool;
    enum class State : std::uint8_t { idle, queued, running };
    State state_ = State::idle;
  };

  /// Unless `lets_jobs_wait`, it takes none while all threads are busy, as with another's slow job.
  WorkerPool(const char* thread_name, std::size_t most_threads, bool lets_jobs_wait = true)
      : thread_name_(thread_name), most_threads_(most_threads), lets_jobs_wait_(lets_jobs_wait) {}
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool() { stop(); }

  [[nodiscard]] bool may_have_threads() const { return most_threads_ != 0; }
  /// False if there is no thread for it. Otherwise the job must live until withdraw() returns.
  [[nodiscard]] bool submit(Job& job);
  /// True if the job had not begun, and now never will. Otherwise it waits for the job's end.
  bool withdraw(Job& job);
  /// Runs what is queued, ends the threads, and takes no more.
  void stop();
  [[nodiscard]] std::size_t threads() {
    const std::lock_guard lock(mutex_);
    return threads_.size();
  }

 private:
  void start_thread();
  void work();

  const char* thread_name_;
  const std::size_t most_threads_;
  const bool lets_jobs_wait_;
  std::mutex mutex_;
  std::condition_variable job_queued_;
  std::condition_variable job_ended_;
  std::deque<Job*> queue_;
  std::vector<std::thread> threads_;
  std::size_t running_ = 0;
  bool stopped_ = false;
};

}  // namespace deltaleaf::internal
