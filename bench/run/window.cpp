#include <algorithm>
#include <future>

#include "run/stages.h"
#include "run/steady.h"

namespace deltaleaf::bench {
namespace {

class Window {
 public:
  Window(Rig& rig, Drive& drive, Measurement& result)
      : rig_(rig),
        drive_(drive),
        job_(rig.job()),
        result_(result),
        ops_(window_ops(job_)),
        first_checkpoint_(rig.engine().checkpoints()),
        last_(result.start) {
    history_.add(last_);
  }

  void run() {
    result_.ended_by = "ops";
    rig_.run(ops_, [this](const Sample& now) { return watch(now); });
    while (!fixed() && job_.engine.writes && !drive_.long_enough()) extend();
    result_.stop = rig_.sample("window");
    observe(result_.stop);
    if (checkpoint_.valid()) checkpoint_.get();

    const double seconds = result_.stop.seconds - result_.start.seconds;
    result_.mean_space = {whole(logical_ / seconds), whole(allocated_ / seconds),
                          whole(physical_ / seconds)};
  }

 private:
  [[nodiscard]] bool fixed() const { return job_.schedule.ops || job_.schedule.seconds; }

  // From 0 to 1, towards the point where time may end the window.
  [[nodiscard]] double time_progress(const Sample& now) const {
    const Schedule& schedule = job_.schedule;
    const double seconds = now.seconds - result_.start.seconds;
    if (fixed()) return schedule.seconds ? seconds / *schedule.seconds : 0;
    if (schedule.time_limit > 0 && window_is_timed(job_)) return seconds / schedule.time_limit;
    return early_stop_progress(job_, result_.start, now);
  }

  bool watch(const Sample& now) {
    observe(now);
    const double by_time = time_progress(now);
    const double done = std::max(by_time, real(now.ops - result_.start.ops) / real(ops_));
    rig_.show(result_.start, now, done);
    keep_checkpoints_coming(done);
    if (by_time < 1) return true;
    const bool needs_flat = !fixed() && !window_is_timed(job_);
    if (needs_flat && !is_flat(history_.samples())) return true;
    result_.ended_by = needs_flat ? "flat" : fixed() ? "time" : "time-limit";
    return false;
  }

  // A real drive's counters are coarse, and may need a longer run than the engine does.
  void extend() {
    constexpr double kSecondsAtOnce = 2;
    const double until = last_.seconds + kSecondsAtOnce;
    result_.ended_by = "drive";
    rig_.run(UINT64_MAX, [&](const Sample& now) {
      observe(now);
      rig_.show(result_.start, now, -1);
      return now.seconds < until;
    });
  }

  void observe(const Sample& now) {
    const double seconds = now.seconds - last_.seconds;
    logical_ += real(now.space.logical) * seconds;
    allocated_ += real(now.space.allocated) * seconds;
    const auto on_drive = job_.emulated() ? std::nullopt : drive_.physical_space();
    result_.drive_gave_space = on_drive.has_value();
    physical_ += real(on_drive.value_or(now.space.physical)) * seconds;
    last_ = now;
    history_.add(now);
    rig_.engine().sample_stats();
    drive_.watch();
  }

  // The closing settle is the last checkpoint. The others run beside the writers.
  void keep_checkpoints_coming(double done) {
    const std::uint64_t wanted = job_.schedule.checkpoints;
    const std::uint64_t due = std::min(whole(done * real(wanted)), wanted - 1);
    if (!job_.engine.writes || due <= checkpoints_seen_) return;
    if (checkpoint_.valid()) {
      if (checkpoint_.wait_for(Clock::duration::zero()) == std::future_status::timeout) return;
      checkpoint_.get();
    }
    checkpoints_seen_ = due;
    if (rig_.engine().checkpoints() - first_checkpoint_ >= due) return;
    checkpoint_ = std::async(std::launch::async, [this] { rig_.engine().checkpoint(); });
  }

  Rig& rig_;
  Drive& drive_;
  const Job& job_;
  Measurement& result_;
  std::uint64_t ops_;
  std::uint64_t first_checkpoint_;
  std::uint64_t checkpoints_seen_ = 0;
  Timeline history_;
  Sample last_;
  /// Space, summed over time.
  double logical_ = 0;
  double allocated_ = 0;
  double physical_ = 0;
  std::future<void> checkpoint_;
};

}  // namespace

void run_window(Rig& rig, Drive& drive, Measurement& result) { Window(rig, drive, result).run(); }

}  // namespace deltaleaf::bench
