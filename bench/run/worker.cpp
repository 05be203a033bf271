#include "run/worker.h"

#include <sys/prctl.h>

#include <thread>

#include "util/check.h"

namespace deltaleaf::bench {
namespace {

// Only its own thread writes the counter, so this needs no locked instruction.
void add_to(std::atomic<std::uint64_t>& counter, std::uint64_t amount) {
  counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
}

// False if the run was stopped first.
bool wait_until(Clock::time_point due, const std::atomic<bool>& stop) {
  for (Clock::time_point now; !stop && (now = Clock::now()) < due;) {
    std::this_thread::sleep_for(
        std::min<Clock::duration>(due - now, std::chrono::milliseconds(20)));
  }
  return !stop;
}

}  // namespace

void WorkTotals::clear() {
  ops = {};
  commits = scanned_records = inserted_bytes = 0;
  read_latency.clear();
  write_latency.clear();
}

void WorkTotals::merge(const WorkTotals& other) {
  for (std::size_t kind = 0; kind < kOpKinds; ++kind) ops.values[kind] += other.ops.values[kind];
  commits += other.commits;
  scanned_records += other.scanned_records;
  inserted_bytes += other.inserted_bytes;
  read_latency.merge(other.read_latency);
  write_latency.merge(other.write_latency);
}

Worker::Worker(const Job& job, Lane lane, Verifier& verifier)
    : job_(job),
      lane_(lane),
      verifier_(verifier),
      maker_(job.data),
      stream_(job.data, job.access, Stage::window, lane),
      batch_(job.access.batch_size) {}

void Worker::attach(Engine& engine) {
  engine_ = &engine;
  session_ = engine.session();
}

void Worker::begin(Stage stage, const AccessSpec& access) {
  access_ = access;
  stream_ = OperationStream(job_.data, access, stage, lane_);
  schedule_ = stage == Stage::window ? job_.schedule : Schedule{.latency_sample = UINT64_MAX};
  until_timed_ = 1;
  totals_.clear();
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
    const Operation op = stream_.next();
    perform(op, due);
    ++totals_.ops[op.kind];
    add_to(ops_, 1);
  }
  if (batched_ > 0) commit_batch();
}

void Worker::perform(const Operation& op, std::optional<Clock::time_point> due) {
  const bool reads = op.kind == OpKind::read || op.kind == OpKind::scan;
  const bool modifies = op.kind == OpKind::read_modify_write ||
                        (op.kind == OpKind::update && access_.updates_read(job_.data));
  const std::string_view key = maker_.key(op.record);
  Value value;
  if (!reads && op.kind != OpKind::remove && !(modifies && job_.data.fields > 1)) {
    value = maker_.fresh_value(op.record, stream_.value_bytes());
  }

  const bool timed = --until_timed_ == 0;
  Clock::time_point start;
  if (timed) {
    until_timed_ = schedule_.latency_sample;
    start = due ? *due : Clock::now();
  }
  if (op.kind == OpKind::read) {
    get(op, key, tally_);
  } else if (op.kind == OpKind::scan) {
    scan(op, key);
  } else if (!write(op, key, modifies ? read_to_modify(op, key, value) : value)) {
    if (timed) until_timed_ = 1;
    return;
  }
  if (!timed) return;
  const auto nanoseconds = std::chrono::nanoseconds(Clock::now() - start).count();
  (reads ? totals_.read_latency : totals_.write_latency)
      .add(static_cast<std::uint64_t>(nanoseconds));
}

bool Worker::get(const Operation& op, std::string_view key, Tally& tally) {
  if (session_->get(key, tally)) return true;
  const bool may_be_batched = batched_ > 0 && op.record >= job_.data.records;
  if (job_.access.has(OpKind::remove) || may_be_batched) return false;
  throw WrongData("a read did not find record " + std::to_string(op.record));
}

void Worker::scan(const Operation& op, std::string_view key) {
  const std::uint64_t before = tally_.records;
  session_->scan(access_.full_scan ? std::string_view() : key, op.scan_length, tally_);
  const std::uint64_t found = tally_.records - before;
  totals_.scanned_records += found;
  const bool complete = access_.full_scan ? found == job_.data.records : found > 0;
  if (complete || job_.access.has(OpKind::remove) || batched_ > 0) return;
  throw WrongData("a scan from record " + std::to_string(op.record) + " found " +
                  std::to_string(found) + " records");
}

Worker::Value Worker::read_to_modify(const Operation& op, std::string_view key, Value fresh) {
  Tally tally{.copy = &copy_};
  const bool found = get(op, key, tally);
  if (fresh) return fresh;
  if (!found) copy_.value = maker_.loaded_value(op.record);
  return maker_.changed_value(copy_.value, stream_.value_bytes());
}

bool Worker::write(const Operation& op, std::string_view key, Value value) {
  const std::uint64_t bytes = key.size() + (value ? value->size() : 0);
  add_to(user_bytes_, bytes);
  if (op.kind == OpKind::insert) totals_.inserted_bytes += bytes;
  if (Verifier::Write* watched = verifier_.writing(lane_.index, op.record, value)) {
    watched_.push_back(watched);
  }
  if (batch_.size() == 1) {
    value ? session_->put(key, *value) : session_->remove(key);
    committed();
    return true;
  }
  Change& change = batch_[batched_++];
  change.key = key;
  change.value = value.value_or("");
  change.remove = !value;
  if (batched_ < batch_.size()) return false;
  commit_batch();
  return true;
}

void Worker::commit_batch() {
  session_->write({batch_.data(), std::exchange(batched_, 0)});
  committed();
}

void Worker::committed() {
  for (Verifier::Write* watched : watched_) verifier_.committed(*watched);
  watched_.clear();
  ++totals_.commits;
  if (schedule_.checkpoint_every > 0 && totals_.commits % schedule_.checkpoint_every == 0) {
    engine_->checkpoint();
  }
}

}  // namespace deltaleaf::bench
