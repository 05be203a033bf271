#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "config/job.h"
#include "run/scenarios/scenario.h"
#include "run/work_counts.h"

namespace deltaleaf::bench {

/// Paces, times and counts one thread's operations.
class alignas(64) Worker {
 public:
  Worker(const Job& job, Lane lane, Scenario& scenario)
      : job_(job), lane_(lane), client_(scenario.client(lane, counts_)) {}

  void attach(Engine& engine);
  /// Ends its sessions, so that the engine can close.
  void detach() { client_.reset(); }
  /// Starts a new stream of operations, and new totals.
  void begin(Stage stage, const AccessSpec& access);
  /// Carries on with the stream. Paced operations are scheduled from `start`.
  void run(std::uint64_t ops, Clock::time_point start, const std::atomic<bool>& stop);

  // These two run on through the stages, and any thread may read them at any time.
  [[nodiscard]] std::uint64_t ops() const { return counts_.ops.get(); }
  [[nodiscard]] std::uint64_t user_bytes() const { return counts_.user_bytes.get(); }
  [[nodiscard]] const WorkTotals& totals() const { return counts_.totals; }

 private:
  void perform(std::optional<Clock::time_point> due);
  void checkpoint_if_due();

  const Job& job_;
  Lane lane_;
  Engine* engine_ = nullptr;
  WorkCounts counts_;
  std::unique_ptr<Client> client_;
  /// The job's in the window. The other stages run flat out.
  Schedule schedule_;
  std::uint64_t until_timed_ = 1;
  std::uint64_t checkpoints_ = 0;
};

}  // namespace deltaleaf::bench
