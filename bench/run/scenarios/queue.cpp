// A queue as deep as the job's records. An operation appends at the tail, and pops the head.
#include <mutex>

#include "run/scenarios/scenario.h"

namespace deltaleaf::bench {
namespace {

struct QueueHead {
  /// Threads take turns, or two would pop the same record.
  std::mutex turn;
  std::uint64_t record = 0;
};

class QueueClient final : public Client {
 public:
  QueueClient(const DataSpec& data, WorkCounts& counts, QueueHead& head)
      : depth_(data.records), counts_(counts), head_(head), maker_(data) {}

  void attach(Engine& engine) override { session_ = engine.session(); }

  void begin(Stage /*stage*/, const AccessSpec& /*access*/) override {}
  void prepare() override {}

  Outcome perform() override {
    const std::scoped_lock turn(head_.turn);
    append(head_.record + depth_);
    pop(head_.record++);
    return Outcome::wrote;
  }

 private:
  void append(std::uint64_t record) {
    const std::string_view key = maker_.key(record);
    const std::string_view value = maker_.loaded_value(record);
    session_->put(key, value);
    counts_.committed(OpKind::insert, key.size() + value.size());
  }

  void pop(std::uint64_t record) {
    bool right = false;
    Tally head{.visit = [&](std::string_view key, std::string_view value) {
      right = key == key_ && value == value_;
    }};
    key_ = maker_.key(record);
    value_ = maker_.loaded_value(record);
    session_->first(last_popped_, head);
    if (!right) throw WrongData("the head of the queue is not record " + std::to_string(record));
    ++counts_.totals.ops[OpKind::scan];
    session_->remove(key_);
    counts_.committed(OpKind::remove, key_.size());
    last_popped_ = key_;
  }

  std::uint64_t depth_;
  WorkCounts& counts_;
  QueueHead& head_;
  std::unique_ptr<Session> session_;
  RecordMaker maker_;
  /// What the head must be.
  std::string_view key_;
  std::string_view value_;
  std::string last_popped_;
};

class QueueScenario final : public Scenario {
 public:
  explicit QueueScenario(const Job& job) : data_(job.data) {}

  std::unique_ptr<Client> client(Lane /*lane*/, WorkCounts& counts) override {
    return std::make_unique<QueueClient>(data_, counts, head_);
  }

  std::uint64_t verify(Engine& engine, const WorkTotals& /*window*/) override {
    return verify_sequence(*engine.session(), data_, {}, head_.record,
                           head_.record + data_.records);
  }

 private:
  const DataSpec& data_;
  QueueHead head_;
};

}  // namespace

std::unique_ptr<Scenario> make_queue(const Job& job) {
  return std::make_unique<QueueScenario>(job);
}

}  // namespace deltaleaf::bench
