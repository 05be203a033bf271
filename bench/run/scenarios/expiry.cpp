// Updates of the records in turn with appends to a log, whose old end expires once a period.
#include <algorithm>
#include <deque>
#include <mutex>

#include "run/scenarios/scenario.h"

namespace deltaleaf::bench {
namespace {

// Its records are numbered on from the other tree's, so that their values differ from those.
class ExpiringLog {
 public:
  explicit ExpiringLog(const Job& job)
      : first_(job.data.records),
        periods_(job.log_periods()),
        tail_(first_),
        appending_(job.engine.threads),
        head_(first_),
        first_alive_(first_) {}

  /// No record before it is left, unless the engine lets records expire by itself.
  [[nodiscard]] std::uint64_t head() const { return head_; }
  /// Every record from here on is still alive.
  [[nodiscard]] std::uint64_t first_alive() const { return first_alive_; }
  [[nodiscard]] std::uint64_t tail() const { return tail_; }

  /// Returns the size of the record.
  std::uint64_t append(Session& session, RecordMaker& maker, unsigned thread) {
    std::atomic<std::uint64_t>& appending = appending_[thread].at_least;
    appending = tail_.load();
    const std::uint64_t record = tail_++;
    const std::string_view key = maker.key(record);
    const std::string_view value = maker.loaded_value(record);
    session.put(key, value);
    appending = UINT64_MAX;
    const std::uint64_t size = key.size() + value.size();
    if ((record + 1 - first_) % kAppendsPerDrop == 0) end_period(session, maker);
    return size;
  }

 private:
  struct alignas(64) Appending {
    std::atomic<std::uint64_t> at_least = UINT64_MAX;
  };

  void end_period(Session& session, RecordMaker& maker) {
    const std::scoped_lock lock(mutex_);
    std::uint64_t end = head_;
    if (period_ends_.size() == periods_) {
      end = first_alive_ = period_ends_.front();
      period_ends_.pop_front();
      // A record that a slow thread has yet to write would be left behind the dropped range.
      for (const Appending& thread : appending_) end = std::min(end, thread.at_least.load());
      end = std::max(end, head_);
    }
    const std::string begin(maker.key(head_));
    session.expire(begin, maker.key(end));
    head_ = end;
    // Read after the engine's clock has moved, so every later record belongs to the new period.
    period_ends_.push_back(tail_);
  }

  std::uint64_t first_;
  std::uint64_t periods_;
  std::atomic<std::uint64_t> tail_;
  std::vector<Appending> appending_;
  /// Guards the members below.
  std::mutex mutex_;
  std::uint64_t head_;
  std::uint64_t first_alive_;
  std::deque<std::uint64_t> period_ends_;
};

class ExpiryClient final : public Client {
 public:
  ExpiryClient(const Job& job, Lane lane, WorkCounts& counts, ExpiringLog& log,
               std::unique_ptr<Client> updater)
      : lane_(lane), counts_(counts), log_(log), updater_(std::move(updater)), maker_(job.data) {}

  void attach(Engine& engine) override {
    updater_->attach(engine);
    session_ = engine.session_on(TreeId::log);
  }

  void begin(Stage stage, const AccessSpec& access) override {
    AccessSpec updates = access;
    updates.mix = only(OpKind::update);
    updater_->begin(stage, updates);
    updates_now_ = false;
  }

  void prepare() override {
    updates_now_ = !updates_now_;
    if (updates_now_) updater_->prepare();
  }

  Outcome perform() override {
    if (updates_now_) return updater_->perform();
    counts_.committed(OpKind::insert, log_.append(*session_, maker_, lane_.index));
    return Outcome::wrote;
  }

 private:
  Lane lane_;
  WorkCounts& counts_;
  ExpiringLog& log_;
  std::unique_ptr<Client> updater_;
  std::unique_ptr<Session> session_;
  RecordMaker maker_;
  bool updates_now_ = false;
};

class ExpiryScenario final : public Scenario {
 public:
  explicit ExpiryScenario(const Job& job) : job_(job), updates_(make_mix(job)), log_(job) {}

  // The log is written here and not by the load, so that its records have the ages that they
  // should.
  void start(Engine& engine) override {
    const std::unique_ptr<Session> session = engine.session_on(TreeId::log);
    RecordMaker maker(job_.data);
    for (std::uint64_t i = 0; i < job_.log_periods() * kAppendsPerDrop; ++i) {
      log_.append(*session, maker, 0);
    }
  }

  std::unique_ptr<Client> client(Lane lane, WorkCounts& counts) override {
    return std::make_unique<ExpiryClient>(job_, lane, counts, log_, updates_->client(lane, counts));
  }

  std::uint64_t verify(Engine& engine, const WorkTotals& window) override {
    // RocksDB goes on showing an expired record until a compaction meets it.
    const bool lazy = job_.engine.ttl_periods.has_value();
    const std::uint64_t head = lazy ? log_.first_alive() : log_.head();
    const std::string from(lazy ? RecordMaker(job_.data).key(head) : "");
    const std::uint64_t log_bytes =
        verify_sequence(*engine.session_on(TreeId::log), job_.data, from, head, log_.tail());
    return updates_->verify(engine, window) + log_bytes;
  }

 private:
  const Job& job_;
  std::unique_ptr<Scenario> updates_;
  ExpiringLog log_;
};

}  // namespace

std::unique_ptr<Scenario> make_expiry(const Job& job) {
  return std::make_unique<ExpiryScenario>(job);
}

}  // namespace deltaleaf::bench
