#include "run/rig.h"

#include <array>
#include <cstdio>
#include <future>

#include "engines/registry.h"
#include "run/steady.h"

namespace deltaleaf::bench {
namespace {

// Leaves a fifth of the promised second for the sync itself.
constexpr std::chrono::milliseconds kWalSyncInterval{800};

// Keeps the promise of Wal::async until finish().
class WalSyncer {
 public:
  explicit WalSyncer(Engine& engine)
      : thread_(std::async(std::launch::async, [&engine, ended = end_.get_future()] {
          auto next = Clock::now();
          while (ended.wait_until(next += kWalSyncInterval) == std::future_status::timeout) {
            engine.sync_wal();
          }
        })) {}
  WalSyncer(const WalSyncer&) = delete;
  WalSyncer& operator=(const WalSyncer&) = delete;
  ~WalSyncer() {
    // A broken promise wakes the thread too.
    end_ = {};
  }

  void finish() {
    end_.set_value();
    thread_.get();
  }

 private:
  std::promise<void> end_;
  std::future<void> thread_;
};

}  // namespace

Rig::Rig(const Job& job, const OpenEngine& open, Timeline& timeline, const std::string& label)
    : job_(job),
      timeline_(timeline),
      progress_(label),
      meter_(job.emulated() ? std::optional(job.packing) : std::nullopt, job.flash),
      scenario_(make_scenario(job)) {
  for (unsigned index = 0; index < job.engine.threads; ++index) {
    workers_.emplace_back(job, Lane{index, job.engine.threads}, *scenario_);
  }
  if (std::filesystem::is_directory(job.engine.place)) meter_.adopt(job.engine.place);
  restart_memory_peak();
  baseline_ = process_memory();
  engine_ = open(job.engine, meter_);
  scenario_->start(*engine_);
  for (Worker& worker : workers_) worker.attach(*engine_);
  start_ = Clock::now();
}

Rig::~Rig() {
  for (Worker& worker : workers_) worker.detach();
}

void Rig::begin(Stage stage, const AccessSpec& access) {
  phase_ = stage == Stage::window ? "window" : "warmup";
  engine_->sync_commits(stage == Stage::window ? job_.engine.wal == Wal::sync
                                               : ages_with_syncs(job_));
  for (Worker& worker : workers_) worker.begin(stage, access);
}

void Rig::run(std::uint64_t ops, const Watch& watch) {
  std::optional<WalSyncer> syncer;
  if (job_.engine.wal == Wal::async && job_.engine.writes) syncer.emplace(*engine_);
  const Clock::time_point start = Clock::now();
  run_threads(
      job_.engine.threads,
      [&](Lane lane, const std::atomic<bool>& stop) {
        workers_[lane.index].run(scenario_->share(ops, lane), start, stop);
      },
      [&] { return watch(sample(phase_)); });
  if (syncer) syncer->finish();
}

void Rig::settle() {
  progress_.show("settling");
  if (job_.engine.writes) engine_->settle();
}

Sample Rig::sample(const char* phase) {
  if (const std::optional<std::string> why = meter_.flash_overflow()) throw DoesNotFit(*why);
  Sample now{.phase = phase, .seconds = seconds_since(start_), .io = meter_.counters()};
  for (const Worker& worker : workers_) {
    now.ops += worker.ops();
    now.user_bytes += worker.user_bytes();
  }
  now.wear = job_.emulated() ? now.io.physical_bytes_written : now.io.host_bytes_written;
  if (meters_flash(job_)) now.wear = now.io.flash_bytes_written;
  if (!family_of(job_.engine.name).hooked) now.wear = process_bytes_written();
  now.space = meter_.space(job_.engine.place);
  timeline_.add(now);
  return now;
}

void Rig::add_totals_to(WorkTotals& totals) const {
  for (const Worker& worker : workers_) totals.merge(worker.totals());
}

void Rig::show(const Sample& first, const Sample& now, double done) {
  std::string text = std::string_view(phase_) == "window" ? "measuring" : "warming up";
  if (done >= 0) text += " " + std::to_string(whole(std::min(done, 1.0) * 100)) + "%";
  const double speed = real(now.ops - first.ops) / std::max(now.seconds - first.seconds, 1e-9);
  text += ", " + std::to_string(whole(speed)) + " ops/s";
  if (now.user_bytes > first.user_bytes) {
    std::array<char, 32> wa{};
    std::snprintf(wa.data(), wa.size(), ", WA %.2f",
                  real(now.wear - first.wear) / real(now.user_bytes - first.user_bytes));
    text += wa.data();
  }
  progress_.show(text);
}

std::uint64_t Rig::verify(const WorkTotals& window) {
  progress_.clear();
  return scenario_->verify(*engine_, window);
}

void Rig::close() {
  for (Worker& worker : workers_) worker.detach();
  engine_->close();
}

void Rig::reopen(const OpenEngine& open) {
  engine_.reset();
  engine_ = open(job_.engine, meter_);
}

}  // namespace deltaleaf::bench
