#include "crash/simulator.h"

#include <iostream>
#include <utility>

#include "crash/seeded_store_ids.h"
#include "support/coarse_trims.h"
#include "support/stores.h"

namespace deltaleaf::test {
namespace {

using Kind = Fault::Kind;

std::string name_of(Fault fault) {
  const std::string nth = std::to_string(fault.nth);
  switch (fault.kind) {
    case Kind::power_cut: return "power cut at write or flush " + nth;
    case Kind::process_death: return "process death at write or flush " + nth;
    case Kind::read: return "read " + nth + " fails";
    case Kind::write: return "write " + nth + " fails";
    case Kind::no_space: return "write " + nth + " finds no space";
    case Kind::flush: return "flush " + nth + " fails";
    case Kind::none: break;
  }
  return "no fault";
}

void print(const IoEvent& event) {
  static const bool kTrace = setting("DELTALEAF_TEST_TRACE", 0) != 0;
  if (!kTrace) return;
  static const std::vector<std::string> kNames{"read", "write", "trim", "flush", "resize"};
  std::cerr << "  " << kNames.at(static_cast<std::size_t>(event.kind)) << ' ' << event.block << '+'
            << event.count << (event.failed ? " failed\n" : "\n");
}

}  // namespace

Simulator::Simulator(const Scenario& scenario)
    : scenario_(scenario),
      random_(scenario.seed + 1),
      workload_(scenario.seed, scenario.shape),
      drive_(new_faulty_drive(scenario.seed)) {
  drive_->set_garbage_after_trim(scenario.seed % 2 == 1);
  if (!scenario.first_store.empty()) {
    must(drive_->resize(scenario.first_store.size() / kBlockSize));
    write_blocks(*drive_, 0, scenario.first_store);
    must(drive_->flush());
    workload_.history().restart(
        read_model(must(Db::open(drive_, read_only(scenario.options))).snapshot()));
    created_ = true;
  }
  workload_.on_checkpoint = [this](const Db& db, const Model& model) {
    if (audit_) audit_->protect_leaves(db, model, *drive_->clone(0));
  };
}

void Simulator::live_at_random(unsigned lives) {
  for (; lives > 0; --lives) {
    const Kind kind = random_.pick({Kind::none, Kind::power_cut, Kind::power_cut, Kind::power_cut,
                                    Kind::process_death, Kind::process_death, Kind::read,
                                    Kind::write, Kind::no_space, Kind::flush});
    const std::uint64_t horizon = random_.pick({10, 100, 400, 400});
    const Fault fault{kind, random_.between(1, kind == Kind::flush ? horizon / 4 : horizon)};
    live(fault, random_.between(1, 150));
    if (random_.one_in(10)) scenario_.options.wal = !scenario_.options.wal;
  }
  live({}, 0);
}

bool Simulator::live(Fault fault, std::uint64_t steps) {
  ++lives_;
  const SeededStoreIds ids(scenario_.seed * 1000 + lives_);
  fault_ = fault;
  try {
    arm();
    run(steps);
    const bool came = fault_came();
    end_life();
    return came;
  } catch (const std::runtime_error& error) {
    drive_->set_observer({});
    throw Violation("seed " + std::to_string(scenario_.seed) + " (" + describe(scenario_.options) +
                    ", " + name_of(scenario_.shape.keys) + " keys), life " +
                    std::to_string(lives_) + " (" + name_of(fault) + "): " + error.what());
  }
}

void Simulator::arm() {
  faults_before_ = drive_->faults_fired();
  writes_and_flushes_ = 0;
  fatal_request_failed_ = false;
  audit_.reset();
  if (scenario_.audit && single_threaded()) audit_.emplace();
  drive_->set_observer([this](const IoEvent& event) { observe(event); });
  switch (fault_.kind) {
    case Kind::power_cut: drive_->cut_power_at(fault_.nth); break;
    case Kind::read: drive_->fail_read(fault_.nth); break;
    case Kind::write: drive_->fail_write(fault_.nth); break;
    case Kind::no_space: drive_->fail_write(fault_.nth, 1, ErrorCode::no_space); break;
    case Kind::flush:
      drive_->fail_flush(fault_.nth, random_.pick({Survival::random, Survival::keep_all}));
      break;
    case Kind::process_death:
    case Kind::none: break;
  }
}

void Simulator::observe(const IoEvent& event) {
  print(event);
  if (audit_) audit_->observe(event);
  if (event.kind != IoKind::write && event.kind != IoKind::flush) return;
  if (event.failed && (event.kind == IoKind::flush || is_superblock(event.block))) {
    fatal_request_failed_ = true;
  }
  ++writes_and_flushes_;
  if (fault_.kind == Kind::process_death && writes_and_flushes_ == fault_.nth) {
    orphan_ = drive_->clone(scenario_.seed + lives_);
    drive_->cut_power();
  }
  if (single_threaded() && scenario_.crash_point_one_in > 0 &&
      random_.one_in(scenario_.crash_point_one_in)) {
    crash_points_.push_back({drive_->clone(0), workload_.history(), created_, writes_and_flushes_});
  }
}

void Simulator::run(std::uint64_t steps) {
  std::optional<Db> db;
  try {
    Options options = scenario_.options;
    options.survive_process_death = scenario_.hands_over && options.wal;
    std::shared_ptr<Device> device = drive_;
    if (scenario_.is_in_a_file) device = std::make_shared<CoarseTrims>(device);
    db = must(Db::open(device, options));
    created_ = true;
    workload_.attach(*db, scenario_.options.wal);
    for (bool alive = true; alive && steps > 0; --steps, ++tally_.steps) {
      try {
        workload_.step();
      } catch (const CallFailed& failure) {
        alive = survives(failure, *db);
      }
      check_crash_points();
    }
    if (fault_.kind == Kind::power_cut) drive_->cut_power();
    if (drive_->powered()) workload_.close();
  } catch (const CallFailed& failure) {
    require_excuse(failure);
  }
  workload_.detach();
}

bool Simulator::survives(const CallFailed& failure, Db& db) {
  require_excuse(failure);
  if (!drive_->powered()) return false;
  // A superblock that finds no space is written again, if there is a reserve to release.
  if (fatal_request_failed_ && (fault_.kind != Kind::no_space || db.stats().read_only)) {
    require_read_only(db);
    return false;
  }
  try {
    workload_.settle();
  } catch (const CallFailed& again) {
    throw Violation("the store did not get over one failed request. First " +
                    std::string(failure.what()) + ", then " + again.what());
  }
  return true;
}

void Simulator::require_excuse(const CallFailed& failure) const {
  const ErrorCode code = failure.code();
  const bool fits =
      code == ErrorCode::io || (code == ErrorCode::no_space && fault_.kind == Kind::no_space) ||
      (code == ErrorCode::read_only && (fatal_request_failed_ || !drive_->powered())) ||
      // A failed flush may lose writes that the open store goes on to read.
      (code == ErrorCode::corruption && fault_.kind == Kind::flush);
  if (!fits || (!fault_came() && drive_->powered())) throw Violation(failure.what());
}

void Simulator::require_read_only(Db& db) {
  require(db.stats().read_only, "I8: the store is read-only after a failed flush");
  must_fail(db.put("key", "value"), ErrorCode::read_only);
  workload_.history().require_prefix(read_model(db.snapshot()));
}

void Simulator::check_crash_points() {
  if (audit_) audit_->require_clean();
  for (const CrashPoint& point : std::exchange(crash_points_, {})) {
    try {
      for (unsigned i = 0; i < scenario_.outcomes; ++i) {
        const Survival survival = random_.one_in(4)
                                      ? random_.pick({Survival::keep_all, Survival::drop_all})
                                      : Survival::random;
        tally_.power_cuts += check_recovery(point, scenario_.options, survival, random_);
      }
    } catch (const std::runtime_error& error) {
      throw Violation("power cut after write or flush " + std::to_string(point.after_io) + ": " +
                      error.what());
    }
  }
}

void Simulator::end_life() {
  drive_->set_observer({});
  check_crash_points();
  if (orphan_) {
    drive_ = std::move(orphan_);
    ++tally_.process_deaths;
  } else if (!drive_->powered()) {
    drive_->restore_power();
    ++tally_.power_cuts;
  } else if (fault_came()) {
    ++tally_.failed_requests;
  }
  drive_->clear_faults();
}

bool Simulator::fault_came() const {
  if (fault_.kind == Kind::process_death) return !drive_->powered();
  return drive_->faults_fired() > faults_before_;
}

}  // namespace deltaleaf::test
