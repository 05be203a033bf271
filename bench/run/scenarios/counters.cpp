// Adds 1 to counters that start at 0.
#include <vector>

#include "run/scenarios/scenario.h"

namespace deltaleaf::bench {
namespace {

// The weights of the keys of all additions, summed, equal each counter times its key's weight,
// summed. So one number checks every counter.
struct alignas(64) Additions {
  std::uint64_t count = 0;
  std::uint64_t weight = 0;
};

class CounterClient final : public Client {
 public:
  CounterClient(const Job& job, Lane lane, WorkCounts& counts, Additions& made)
      : job_(job),
        lane_(lane),
        counts_(counts),
        made_(made),
        maker_(job.data),
        stream_(job.data, job.access, Stage::window, lane) {}

  void attach(Engine& engine) override { session_ = engine.session(); }

  void begin(Stage stage, const AccessSpec& /*access*/) override {
    stream_ = OperationStream(job_.data, job_.access, stage, lane_);
  }

  void prepare() override {
    key_ = maker_.key(stream_.next().record);
    ++made_.count;
    made_.weight += weight_of(key_);
  }

  Outcome perform() override {
    session_->add(key_, 1);
    counts_.committed(OpKind::update, key_.size() + sizeof(std::uint64_t));
    return Outcome::wrote;
  }

 private:
  const Job& job_;
  Lane lane_;
  WorkCounts& counts_;
  Additions& made_;
  std::unique_ptr<Session> session_;
  RecordMaker maker_;
  OperationStream stream_;
  std::string_view key_;
};

class CounterScenario final : public Scenario {
 public:
  explicit CounterScenario(const Job& job) : job_(job), made_(job.engine.threads) {}

  std::unique_ptr<Client> client(Lane lane, WorkCounts& counts) override {
    return std::make_unique<CounterClient>(job_, lane, counts, made_[lane.index]);
  }

  std::uint64_t verify(Engine& engine, const WorkTotals& /*window*/) override {
    Additions made;
    for (const Additions& lane : made_) made = {made.count + lane.count, made.weight + lane.weight};
    Additions found;
    Tally all{.visit = [&found](std::string_view key, std::string_view value) {
      const std::uint64_t count = decode_counter(value);
      found = {found.count + count, found.weight + count * weight_of(key)};
    }};
    engine.session()->scan({}, UINT64_MAX, all);
    if (all.records != job_.data.records || found.count != made.count) {
      throw WrongData(std::to_string(all.records) + " counters hold " +
                      std::to_string(found.count) + " after " + std::to_string(made.count) +
                      " additions to " + std::to_string(job_.data.records));
    }
    if (found.weight != made.weight) throw WrongData("an addition went to the wrong counter");
    return all.bytes;
  }

 private:
  const Job& job_;
  std::vector<Additions> made_;
};

}  // namespace

std::unique_ptr<Scenario> make_counters(const Job& job) {
  return std::make_unique<CounterScenario>(job);
}

}  // namespace deltaleaf::bench
