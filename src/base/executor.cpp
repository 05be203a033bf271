#include "base/executor.h"

#include <pthread.h>

#include <exception>
#include <utility>

#include "base/signals_blocked.h"

namespace deltaleaf::internal {
namespace {

thread_local const Chore* chore_of_this_thread = nullptr;

}  // namespace

Status Executor::start() {
  const std::lock_guard lock(mutex_);
  if (!threads_.empty() || spawn()) return {};
  return Error(ErrorCode::out_of_memory,
               "cannot start a thread; with flush_threads = 0 and no runtime, none is needed");
}

void Executor::stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  std::vector<std::thread> threads = std::exchange(threads_, {});
  lock.unlock();
  changed_.notify_all();
  for (std::thread& thread : threads) {
    thread.get_id() == std::this_thread::get_id() ? thread.detach() : thread.join();
  }
}

std::size_t Executor::threads() {
  const std::lock_guard lock(mutex_);
  return threads_.size();
}

bool Executor::spawn() noexcept {
  if (stopped_ || threads_.size() == most_threads_) return false;
  try {
    const SignalsBlocked blocked;
    pthread_setname_np(threads_.emplace_back([this] { work(); }).native_handle(), "deltaleaf-work");
    ++idle_;
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

// A long chore must not keep the queue or a timer waiting.
void Executor::find_threads() {
  if (queue_.size() + (timers_.empty() ? 0 : 1) > idle_) spawn();
  if (!queue_.empty() || (!timers_.empty() && !timers_are_watched_)) changed_.notify_one();
}

void Executor::enqueue(Chore& chore) {
  chore.is_wanted_ = true;
  if (chore.stopped_ || chore.place_.empty() || chore.running_ == chore.terms_.most_at_once) return;
  chore.queued_at_ = chore.place_.begin();
  queue_.splice(chore.terms_.is_urgent ? queue_.begin() : queue_.end(), chore.place_);
}

void Executor::dequeue(Chore& chore) {
  if (chore.place_.empty()) chore.place_.splice(chore.place_.end(), queue_, chore.queued_at_);
}

void Executor::set_timer(Chore& chore, Clock::time_point time) {
  if (chore.stopped_ || (chore.timer_.empty() && chore.timer_at_->first <= time)) return;
  cancel_timer(chore);
  chore.timer_.key() = time;
  chore.timer_at_ = timers_.insert(std::exchange(chore.timer_, {}));
  if (chore.timer_at_ == timers_.begin() && timers_are_watched_) changed_.notify_all();
}

void Executor::cancel_timer(Chore& chore) {
  if (chore.timer_.empty()) chore.timer_ = timers_.extract(chore.timer_at_);
}

void Executor::run(Chore& chore, std::unique_lock<std::mutex>& lock) {
  dequeue(chore);
  chore.is_wanted_ = false;
  ++chore.running_;
  --idle_;
  find_threads();
  lock.unlock();
  chore_of_this_thread = &chore;
  const Chore::Again again = chore.run_();
  chore_of_this_thread = nullptr;
  lock.lock();
  ++idle_;
  --chore.running_;
  if (again > Clock::duration::zero()) set_timer(chore, Clock::now() + *again);
  if (chore.is_wanted_ || (again && *again <= Clock::duration::zero())) enqueue(chore);
  if (chore.stopped_) chore_ended_.notify_all();
}

void Executor::work() {
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    while (!timers_.empty() && timers_.begin()->first <= Clock::now()) {
      Chore& due = *timers_.begin()->second;
      cancel_timer(due);
      enqueue(due);
    }
    if (!queue_.empty()) {
      run(*queue_.front(), lock);
    } else if (timers_.empty() || timers_are_watched_) {
      changed_.wait(lock);
    } else {
      // A copy, since the timer may be set anew meanwhile.
      const Clock::time_point first = timers_.begin()->first;
      timers_are_watched_ = true;
      changed_.wait_until(lock, first);
      timers_are_watched_ = false;
    }
  }
}

void Chore::start(Executor& executor, Terms terms, std::function<Again()> run) {
  terms_ = terms;
  run_ = std::move(run);
  place_.push_back(this);
  Executor::Timers timers{{Executor::Clock::time_point(), this}};
  timer_ = timers.extract(timers.begin());
  executor_ = &executor;
}

void Chore::stop() {
  if (executor_ == nullptr) return;
  std::unique_lock lock(executor_->mutex_);
  stopped_ = true;
  executor_->dequeue(*this);
  executor_->cancel_timer(*this);
  executor_->chore_ended_.wait(
      lock, [this] { return running_ == (chore_of_this_thread == this ? 1 : 0); });
}

void Chore::enqueue() {
  const std::lock_guard lock(executor_->mutex_);
  executor_->enqueue(*this);
  executor_->find_threads();
}

void Chore::wake_within(Executor::Clock::duration delay) {
  if (executor_ == nullptr) return;
  const std::lock_guard lock(executor_->mutex_);
  executor_->set_timer(*this, Executor::Clock::now() + delay);
  executor_->find_threads();
}

}  // namespace deltaleaf::internal
