#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include "config/job.h"
#include "meter/process.h"
#include "program/progress_line.h"
#include "run/threads.h"
#include "run/timeline.h"
#include "run/worker.h"

namespace deltaleaf::bench {

using OpenEngine = std::function<std::unique_ptr<Engine>(const EngineConfig&, Meter&)>;

/// The engine's files outgrew the emulated flash. That is a result, not a failure.
class DoesNotFit : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An open engine with its meter and its workers: what the stages of a job share.
class Rig {
 public:
  /// Sees each sample taken while the workers run, and returns false to stop them.
  using Watch = std::function<bool(const Sample&)>;

  /// `timeline` receives every sample. All that the bench itself needs is allocated before the
  /// engine opens, so that the engine's memory can be told apart.
  Rig(const Job& job, const OpenEngine& open, Timeline& timeline, const std::string& label);
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig();

  [[nodiscard]] const Job& job() const { return job_; }
  Engine& engine() { return *engine_; }
  Meter& meter() { return meter_; }
  [[nodiscard]] const ProcessMemory& baseline() const { return baseline_; }

  void begin(Stage stage, const AccessSpec& access);
  /// Does that many more operations of the stage, over all the threads.
  void run(std::uint64_t ops, const Watch& watch);
  void settle();
  /// Throws DoesNotFit once the flash has overflowed.
  Sample sample(const char* phase);
  void add_totals_to(WorkTotals& totals) const;
  /// Shows the stage's progress on a terminal. `done` runs from 0 to 1, or is negative if unknown.
  void show(const Sample& first, const Sample& now, double done);

  /// Throws WrongData, or returns the size of the live keys and values.
  std::uint64_t verify(const WorkTotals& window);
  void close();
  /// Opens the closed store again, with no workers on it.
  void reopen(const OpenEngine& open);

 private:
  const Job& job_;
  Timeline& timeline_;
  program::ProgressLine progress_;
  Meter meter_;
  std::unique_ptr<Scenario> scenario_;
  std::deque<Worker> workers_;
  ProcessMemory baseline_;
  std::unique_ptr<Engine> engine_;
  const char* phase_ = "warmup";
  Clock::time_point start_;
};

}  // namespace deltaleaf::bench
