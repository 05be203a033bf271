// The user's trace. Each key belongs to one thread, so its operations keep their order, and the
// thread knows what every read must find.
#include <algorithm>

#include "run/scenarios/scenario.h"
#include "util/text.h"
#include "workload/trace.h"

namespace deltaleaf::bench {
namespace {

/// Memcached's limit. Without one, a trace that repeats would grow its values for ever.
constexpr std::uint64_t kMostAppended = kMiB;
constexpr std::uint64_t kCounterSize = 8;

// What a record holds.
struct Held {
  static constexpr std::uint32_t kNothing = UINT32_MAX;

  static Held of(std::string_view value) {
    return {static_cast<std::uint32_t>(value.size()),
            static_cast<std::uint32_t>(std::hash<std::string_view>{}(value))};
  }
  friend bool operator==(const Held&, const Held&) = default;

  std::uint32_t size = kNothing;
  std::uint32_t hash = 0;
};

[[noreturn]] void fail_at_key(std::string_view key) {
  throw WrongData("key " + quote(key) + " does not hold what the trace left in it");
}

class ReplayClient final : public Client {
 public:
  ReplayClient(const Job& job, Lane lane, WorkCounts& counts, std::span<const std::uint32_t> steps,
               std::span<Held> held)
      : job_(job),
        trace_(*job.data.trace),
        lane_(lane),
        counts_(counts),
        steps_(steps),
        held_(held),
        maker_(job.data),
        scan_lengths_(job.access.scan_length) {}

  void attach(Engine& engine) override { session_ = engine.session(); }

  void begin(Stage stage, const AccessSpec& /*access*/) override {
    next_ = 0;
    random_ = OperationStream(job_.data, job_.access, stage, lane_).value_bytes();
  }

  void prepare() override {
    step_ = trace_.steps[steps_[next_]];
    if (++next_ == steps_.size()) next_ = 0;
    key_ = trace_.keys[step_.record];
    before_ = held_[step_.record];
    if (step_.kind == OpKind::remove) held_[step_.record] = {};
    if (step_.kind != OpKind::update && step_.kind != OpKind::read_modify_write) return;
    value_ = next_value();
    held_[step_.record] = Held::of(value_);
  }

  Outcome perform() override {
    if (step_.kind == OpKind::scan) return scan();
    if (step_.kind == OpKind::read || step_.kind == OpKind::read_modify_write) read();
    if (step_.kind == OpKind::read) {
      ++counts_.totals.ops[OpKind::read];
      return Outcome::read;
    }
    const bool removes = step_.kind == OpKind::remove;
    removes ? session_->remove(key_) : session_->put(key_, value_);
    counts_.committed(step_.kind, key_.size() + (removes ? 0 : value_.size()));
    return Outcome::wrote;
  }

 private:
  std::string_view next_value() {
    const bool sized = step_.amount != Trace::kUnsized;
    const std::uint64_t size = step_.has_value ? trace_.values[step_.amount].size() : step_.amount;
    const std::uint64_t old = before_.size == Held::kNothing ? 0 : before_.size;
    if (step_.appends && sized) {
      return maker_.sized_value(std::min(old + size, std::max(kMostAppended, size)), random_);
    }
    if (step_.has_value) return trace_.values[step_.amount];
    if (sized) return maker_.sized_value(size, random_);
    if (step_.kind == OpKind::update) return maker_.fresh_value(step_.record, random_);
    return maker_.sized_value(old > 0 ? old : kCounterSize, random_);
  }

  void read() {
    Tally tally;
    const bool found = session_->get(key_, tally);
    if ((found ? tally.bytes - key_.size() : Held::kNothing) != before_.size) fail_at_key(key_);
  }

  Outcome scan() {
    Tally tally;
    const bool sized = step_.amount != Trace::kUnsized;
    session_->scan(key_, sized ? step_.amount : scan_lengths_.draw(random_), tally);
    if (tally.records == 0 && before_.size != Held::kNothing) fail_at_key(key_);
    counts_.totals.scanned_records += tally.records;
    ++counts_.totals.ops[OpKind::scan];
    return Outcome::read;
  }

  const Job& job_;
  const Trace& trace_;
  Lane lane_;
  WorkCounts& counts_;
  std::span<const std::uint32_t> steps_;
  std::span<Held> held_;
  std::unique_ptr<Session> session_;
  RecordMaker maker_;
  RangeSampler scan_lengths_;
  Random random_{0, 0};
  std::size_t next_ = 0;

  Trace::Step step_;
  std::string_view key_;
  std::string_view value_;
  Held before_;
};

class ReplayScenario final : public Scenario {
 public:
  explicit ReplayScenario(const Job& job)
      : job_(job), trace_(*job.data.trace), steps_(job.engine.threads), held_(job.data.records) {
    for (std::uint32_t step = 0; step < trace_.steps.size(); ++step) {
      steps_[trace_.steps[step].record % steps_.size()].push_back(step);
    }
    RecordMaker maker(job.data);
    for (std::size_t record = 0; record < held_.size(); ++record) {
      if (trace_.records[record].loaded) held_[record] = Held::of(maker.loaded_value(record));
    }
  }

  std::unique_ptr<Client> client(Lane lane, WorkCounts& counts) override {
    return std::make_unique<ReplayClient>(job_, lane, counts, steps_[lane.index], held_);
  }

  [[nodiscard]] std::uint64_t share(std::uint64_t ops, Lane lane) const override {
    const std::vector<std::uint32_t>& own = steps_[lane.index];
    const auto in_last_round = std::ranges::lower_bound(own, ops % trace_.steps.size());
    return ops / trace_.steps.size() * own.size() +
           static_cast<std::uint64_t>(in_last_round - own.begin());
  }

  // One scan checks every record, since the order of a sum does not matter.
  std::uint64_t verify(Engine& engine, const WorkTotals& /*window*/) override {
    const auto mark = [](std::string_view key, Held held) {
      return scramble(std::hash<std::string_view>{}(key) +
                      (std::uint64_t{held.size} << 32 | held.hash));
    };
    std::uint64_t balance = 0;
    for (std::size_t record = 0; record < held_.size(); ++record) {
      if (held_[record] != Held{}) balance += mark(trace_.keys[record], held_[record]);
    }
    Tally all{.visit = [&](std::string_view key, std::string_view value) {
      balance -= mark(key, Held::of(value));
    }};
    engine.session()->scan({}, UINT64_MAX, all);
    if (balance != 0) throw WrongData("the store does not hold what the trace left in it");
    return all.bytes;
  }

 private:
  const Job& job_;
  const Trace& trace_;
  /// For each thread, the numbers of its steps.
  std::vector<std::vector<std::uint32_t>> steps_;
  std::vector<Held> held_;
};

}  // namespace

std::unique_ptr<Scenario> make_replay(const Job& job) {
  return std::make_unique<ReplayScenario>(job);
}

}  // namespace deltaleaf::bench
