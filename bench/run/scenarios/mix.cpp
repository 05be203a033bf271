// Operations on numbered records, drawn by their shares.
#include <algorithm>
#include <optional>
#include <utility>

#include "run/scenarios/scenario.h"
#include "run/verifier.h"

namespace deltaleaf::bench {
namespace {

class MixClient final : public Client {
 public:
  MixClient(const Job& job, Lane lane, WorkCounts& counts, Verifier& verifier)
      : job_(job),
        lane_(lane),
        counts_(counts),
        verifier_(verifier),
        maker_(job.data),
        stream_(job.data, job.access, Stage::window, lane),
        batch_(job.access.batch_size) {}

  void attach(Engine& engine) override { session_ = engine.session(); }

  void begin(Stage stage, const AccessSpec& access) override {
    access_ = access;
    stream_ = OperationStream(job_.data, access, stage, lane_);
  }

  void prepare() override {
    op_ = stream_.next();
    key_ = maker_.key(op_.record);
    const bool overwrites = op_.kind == OpKind::update || op_.kind == OpKind::read_modify_write;
    changes_field_ = overwrites && access_.updates_read(job_.data);
    value_.reset();
    if (op_.kind == OpKind::insert || (overwrites && !changes_field_)) {
      value_ = maker_.fresh_value(op_.record, stream_.value_bytes());
    }
  }

  Outcome perform() override {
    if (access_.keys_per_read > 1) return gather_read();
    if (op_.kind == OpKind::read || op_.kind == OpKind::scan) {
      if (op_.kind == OpKind::read) {
        get(tally_);
      } else {
        scan();
      }
      ++counts_.totals.ops[op_.kind];
      return Outcome::read;
    }
    if (changes_field_ || op_.kind == OpKind::read_modify_write) read_to_modify();
    return write();
  }

  void pause() override {
    if (batched_ > 0) commit_batch();
    if (!gathered_.empty()) read_gathered();
  }

 private:
  bool get(Tally& tally) {
    if (session_->get(key_, tally)) return true;
    const bool may_be_batched = batched_ > 0 && op_.record >= job_.data.records;
    if (job_.access.has(OpKind::remove) || may_be_batched) return false;
    throw WrongData("a read did not find record " + std::to_string(op_.record));
  }

  Outcome gather_read() {
    ++counts_.totals.ops[OpKind::read];
    gathered_.emplace_back(key_);
    if (gathered_.size() < access_.keys_per_read) return Outcome::batched;
    read_gathered();
    return Outcome::read;
  }

  void read_gathered() {
    const std::size_t missing = gathered_.size() - session_->get_many(gathered_, tally_);
    gathered_.clear();
    if (missing != 0)
      throw WrongData("a read did not find " + std::to_string(missing) + " records");
  }

  void scan() {
    const std::uint64_t before = tally_.records;
    session_->scan(access_.full_scan ? std::string_view() : key_, op_.scan_length, tally_);
    const std::uint64_t found = tally_.records - before;
    counts_.totals.scanned_records += found;
    const bool complete = access_.full_scan ? found == job_.data.records : found > 0;
    if (complete || job_.access.has(OpKind::remove) || batched_ > 0) return;
    throw WrongData("a scan from record " + std::to_string(op_.record) + " found " +
                    std::to_string(found) + " records");
  }

  void read_to_modify() {
    const bool found = get(copier_);
    if (!changes_field_) return;
    if (!found) copy_ = maker_.loaded_value(op_.record);
    value_ = maker_.changed_value(op_.record, copy_, stream_.value_bytes());
  }

  Outcome write() {
    counts_.wrote(op_.kind, key_.size() + (value_ ? value_->size() : 0));
    if (Verifier::Write* watched = verifier_.writing(lane_.index, op_.record, value_)) {
      watched_.push_back(watched);
    }
    if (batch_.size() == 1) {
      value_ ? session_->put(key_, *value_) : session_->remove(key_);
      committed();
      return Outcome::wrote;
    }
    Change& change = batch_[batched_++];
    change.key = key_;
    change.value = value_.value_or("");
    change.kind = value_ ? Change::Kind::put : Change::Kind::remove;
    if (batched_ < batch_.size()) return Outcome::batched;
    commit_batch();
    return Outcome::wrote;
  }

  void commit_batch() {
    session_->write({batch_.data(), std::exchange(batched_, 0)});
    committed();
  }

  void committed() {
    for (Verifier::Write* watched : watched_) verifier_.committed(*watched);
    watched_.clear();
    ++counts_.totals.commits;
  }

  const Job& job_;
  Lane lane_;
  WorkCounts& counts_;
  Verifier& verifier_;
  std::unique_ptr<Session> session_;
  RecordMaker maker_;
  AccessSpec access_;
  OperationStream stream_;

  Operation op_;
  std::string_view key_;
  /// None for a remove.
  std::optional<std::string_view> value_;
  bool changes_field_ = false;

  Tally tally_;
  std::string copy_;
  Tally copier_{.visit = [this](std::string_view, std::string_view value) { copy_ = value; }};
  std::vector<std::string> gathered_;
  std::vector<Change> batch_;
  std::size_t batched_ = 0;
  std::vector<Verifier::Write*> watched_;
};

class MixScenario final : public Scenario {
 public:
  explicit MixScenario(const Job& job)
      : job_(job), verifier_(job.data, job.engine.threads, !job.access.fill) {}

  std::unique_ptr<Client> client(Lane lane, WorkCounts& counts) override {
    return std::make_unique<MixClient>(job_, lane, counts, verifier_);
  }

  std::uint64_t verify(Engine& engine, const WorkTotals& window) override {
    const std::unique_ptr<Session> session = engine.session();
    verifier_.check(*session);
    const AccessSpec& access = job_.access;
    if (access.has(OpKind::remove) || job_.data.sizes_change() || access.pattern != Pattern::mix) {
      Tally all;
      session->scan({}, UINT64_MAX, all);
      return all.bytes;
    }
    if (access.fill) return std::min(window.inserted_bytes, job_.engine.data_bytes);
    return job_.engine.data_bytes + window.inserted_bytes;
  }

 private:
  const Job& job_;
  Verifier verifier_;
};

}  // namespace

std::unique_ptr<Scenario> make_mix(const Job& job) { return std::make_unique<MixScenario>(job); }

}  // namespace deltaleaf::bench
