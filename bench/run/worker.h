#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "config/job.h"
#include "meter/histogram.h"
#include "run/verifier.h"
#include "workload/operations.h"
#include "workload/records.h"

namespace deltaleaf::bench {

/// What workers did in one stage.
struct WorkTotals {
  PerKind<std::uint64_t> ops;
  std::uint64_t commits = 0;
  std::uint64_t scanned_records = 0;
  std::uint64_t inserted_bytes = 0;
  Histogram read_latency;
  Histogram write_latency;

  void clear();
  void merge(const WorkTotals& other);
};

/// One thread's session, operations and counts.
class alignas(64) Worker {
 public:
  Worker(const Job& job, Lane lane, Verifier& verifier);

  void attach(Engine& engine);
  /// Ends the session, so that the engine can close.
  void detach() { session_.reset(); }
  /// Starts a new stream of operations, and new totals.
  void begin(Stage stage, const AccessSpec& access);
  /// Carries on with the stream. Paced operations are scheduled from `start`.
  void run(std::uint64_t ops, Clock::time_point start, const std::atomic<bool>& stop);

  // These two run on through the stages, and any thread may read them at any time.
  [[nodiscard]] std::uint64_t ops() const { return ops_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t user_bytes() const {
    return user_bytes_.load(std::memory_order_relaxed);
  }
  [[nodiscard]] const WorkTotals& totals() const { return totals_; }

 private:
  using Value = std::optional<std::string_view>;

  void perform(const Operation& op, std::optional<Clock::time_point> due);
  bool get(const Operation& op, std::string_view key, Tally& tally);
  void scan(const Operation& op, std::string_view key);
  Value read_to_modify(const Operation& op, std::string_view key, Value fresh);
  /// False if the write only joined a batch that is not yet full.
  bool write(const Operation& op, std::string_view key, Value value);
  void commit_batch();
  void committed();

  const Job& job_;
  Lane lane_;
  Verifier& verifier_;
  Engine* engine_ = nullptr;
  std::unique_ptr<Session> session_;
  RecordMaker maker_;
  AccessSpec access_;
  OperationStream stream_;
  /// The job's in the window. The other stages run flat out.
  Schedule schedule_;
  std::uint64_t until_timed_ = 1;
  Tally tally_;
  Tally::Copy copy_;
  std::vector<Change> batch_;
  std::size_t batched_ = 0;
  std::vector<Verifier::Write*> watched_;
  WorkTotals totals_;
  std::atomic<std::uint64_t> ops_ = 0;
  std::atomic<std::uint64_t> user_bytes_ = 0;
};

}  // namespace deltaleaf::bench
