#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "crash/recovery_check.h"
#include "crash/trace_audit.h"
#include "support/check.h"
#include "support/workload.h"

namespace deltaleaf::test {

/// What goes wrong between an open and a close.
struct Fault {
  enum class Kind : std::uint8_t { none, power_cut, process_death, read, write, no_space, flush };

  Kind kind = Kind::none;
  /// Counts requests of the fault's kind. For the two crashes, writes and flushes together.
  std::uint64_t nth = 1;
};

struct Scenario {
  std::uint64_t seed = 0;
  Options options{};
  WorkloadShape shape{};
  /// How often a write or flush is also tried as a crash point, on a copy of the drive. 0 is never,
  /// and so it is with threads.
  std::uint64_t crash_point_one_in = 0;
  /// Random outcomes of each crash point.
  unsigned outcomes = 1;
  /// Runs the TraceAudit, if the store has no threads.
  bool audit = true;
  /// Options::survive_process_death, in each life that has a WAL.
  bool hands_over = false;
  /// The store sees a file, which trims only long ranges, and so it writes zeros.
  bool is_in_a_file = false;
  /// The bytes of a store to start from, or none.
  std::string first_store{};

  /// Chooses the store's shape and the workload's from the seed.
  static Scenario from_seed(std::uint64_t seed);
};

struct Tally {
  std::uint64_t power_cuts = 0;
  std::uint64_t process_deaths = 0;
  std::uint64_t failed_requests = 0;
  std::uint64_t steps = 0;

  Tally& operator+=(const Tally& other);
  friend bool operator==(const Tally&, const Tally&) = default;
};

/// Takes one drive through many lives of a store. It throws if the store breaks a promise, and
/// without threads it does the same again from the same scenario.
class Simulator {
 public:
  explicit Simulator(const Scenario& scenario);

  /// Opens the store, checks what it recovered, runs the steps and closes it, or dies on the way.
  /// Returns whether the fault came.
  bool live(Fault fault, std::uint64_t steps);
  /// Lives with seeded faults, at times with the WAL switched, and a last one without a fault.
  void live_at_random(unsigned lives);

  [[nodiscard]] const Tally& tally() const { return tally_; }
  [[nodiscard]] const FaultyDrive& drive() const { return *drive_; }

 private:
  void arm();
  void observe(const IoEvent& event);
  void run(std::uint64_t steps);
  bool survives(const CallFailed& failure, Db& db);
  void require_excuse(const CallFailed& failure) const;
  void require_read_only(Db& db);
  void check_crash_points();
  void end_life();
  [[nodiscard]] bool fault_came() const;
  [[nodiscard]] bool single_threaded() const { return scenario_.options.flush_threads == 0; }

  Scenario scenario_;
  Random random_;
  Workload workload_;
  std::shared_ptr<FaultyDrive> drive_;
  Tally tally_;
  unsigned lives_ = 0;
  bool created_ = false;

  // Of the present life.
  Fault fault_;
  std::uint64_t faults_before_ = 0;
  std::uint64_t writes_and_flushes_ = 0;
  std::atomic<bool> fatal_request_failed_ = false;
  std::optional<TraceAudit> audit_;
  std::vector<CrashPoint> crash_points_;
  /// The drive as the dead process left it, with its writes still unflushed.
  std::shared_ptr<FaultyDrive> orphan_;
};

}  // namespace deltaleaf::test
