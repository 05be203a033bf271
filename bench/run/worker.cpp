#include "run/worker.h"

#include <sys/prctl.h>

#include <thread>
#include <utility>

namespace deltaleaf::bench {
namespace {

// False if the run was stopped first.
bool wait_until(Clock::time_point due, const std::atomic<bool>& stop) {
  for (Clock::time_point now; !stop && (now = Clock::now()) < due;) {
    std::this_thread::sleep_for(
        std::min<Clock::duration>(due - now, std::chrono::milliseconds(20)));
  }
  return !stop;
}

}  // namespace

void Worker::attach(Engine& engine) {
  engine_ = &engine;
  client_->attach(engine);
}

void Worker::begin(Stage stage, const AccessSpec& access) {
  client_->begin(stage, access);
  schedule_ = stage == Stage::window ? job_.schedule : Schedule{.latency_sample = UINT64_MAX};
  until_timed_ = 1;
  checkpoints_ = 0;
  counts_.totals.clear();
}

void Worker::run(std::uint64_t ops, Clock::time_point start, const std::atomic<bool>& stop) {
  // By default a sleep may run 50 microseconds over, which would count as the engine's latency.
  if (schedule_.rate > 0) ::prctl(PR_SET_TIMERSLACK, 1);
  for (std::uint64_t i = 0; i < ops && !stop.load(std::memory_order_relaxed); ++i) {
    std::optional<Clock::time_point> due;
    if (schedule_.rate > 0) {
      const double seconds = real(i * lane_.count + lane_.index) / real(schedule_.rate);
      due = start + std::chrono::nanoseconds(whole(seconds * 1e9));
      if (!wait_until(*due, stop)) break;
    }
    perform(due);
    counts_.ops.add(1);
  }
  client_->pause();
  checkpoint_if_due();
}

void Worker::perform(std::optional<Clock::time_point> due) {
  client_->prepare();
  const bool timed = --until_timed_ == 0;
  Clock::time_point start;
  if (timed) start = due ? *due : Clock::now();
  const Outcome outcome = client_->perform();
  checkpoint_if_due();
  if (!timed) return;
  until_timed_ = outcome == Outcome::batched ? 1 : schedule_.latency_sample;
  if (outcome == Outcome::batched) return;
  const auto nanoseconds = std::chrono::nanoseconds(Clock::now() - start).count();
  (outcome == Outcome::read ? counts_.totals.read_latency : counts_.totals.write_latency)
      .add(static_cast<std::uint64_t>(nanoseconds));
}

void Worker::checkpoint_if_due() {
  if (schedule_.checkpoint_every == 0) return;
  const std::uint64_t due = counts_.totals.commits / schedule_.checkpoint_every;
  if (std::exchange(checkpoints_, due) < due) engine_->checkpoint();
}

}  // namespace deltaleaf::bench
