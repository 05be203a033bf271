#include "base/worker_pool.h"

#include <pthread.h>

#include <exception>
#include <utility>

#include "base/signals_blocked.h"

namespace deltaleaf::internal {

bool WorkerPool::submit(Job& job) {
  {
    const std::lock_guard lock(mutex_);
    if (stopped_) return false;
    if (running_ + queue_.size() >= threads_.size() && threads_.size() < most_threads_) {
      start_thread();
    }
    if (threads_.empty() || (!lets_jobs_wait_ && running_ + queue_.size() >= threads_.size())) {
      return false;
    }
    queue_.push_back(&job);
    job.state_ = Job::State::queued;
  }
  job_queued_.notify_one();
  return true;
}

void WorkerPool::start_thread() {
  try {
    const SignalsBlocked blocked;
    pthread_setname_np(threads_.emplace_back([this] { work(); }).native_handle(), thread_name_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
  }
}

bool WorkerPool::withdraw(Job& job) {
  std::unique_lock lock(mutex_);
  if (job.state_ == Job::State::queued) {
    std::erase(queue_, &job);
    job.state_ = Job::State::idle;
    return true;
  }
  job_ended_.wait(lock, [&] { return job.state_ == Job::State::idle; });
  return false;
}

void WorkerPool::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    job_queued_.wait(lock, [this] { return stopped_ || !queue_.empty(); });
    if (queue_.empty()) return;
    Job& job = *queue_.front();
    queue_.pop_front();
    job.state_ = Job::State::running;
    ++running_;
    lock.unlock();
    job.run();
    lock.lock();
    --running_;
    job.state_ = Job::State::idle;
    job_ended_.notify_all();
  }
}

void WorkerPool::stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  std::vector<std::thread> threads = std::exchange(threads_, {});
  lock.unlock();
  job_queued_.notify_all();
  for (std::thread& thread : threads) thread.join();
}

}  // namespace deltaleaf::internal
