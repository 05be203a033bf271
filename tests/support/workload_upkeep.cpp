#include "support/check.h"
#include "support/stores.h"
#include "support/workload.h"

namespace deltaleaf::test {

void Workload::pass_time() {
  set_test_time(test_time() +
                std::chrono::milliseconds(random_.below(random_.one_in(20) ? 20'000 : 800)));
  model_.expire(test_time());
}

void Workload::sync() {
  must(db_->sync());
  history_.mark_durable();
}

void Workload::checkpoint() {
  must(db_->checkpoint());
  history_.mark_durable();
  if (on_checkpoint) on_checkpoint(*db_, model_);
}

void Workload::compact() { must(db_->compact()); }

void Workload::shrink() { must(db_->shrink()); }

void Workload::backup() {
  const auto drive = new_drive();
  must(db_->backup(drive));
  const Db copy = must(Db::open(drive, read_only(tiny_options())));
  require_contents(copy.snapshot(), model_);
  must(copy.verify());
}

void Workload::verify() {
  must(db_->verify());
  require_contents(db_->snapshot(), model_);
}

void Workload::check_stats() {
  const Stats stats = db_->stats();
  const std::size_t for_keys = shape_.keys == KeyShape::lengthy ? kLongestKeyMemory : 0;
  if (stats.memory.peak > stats.memory.budget + kWorkingMemory + for_keys) {
    throw Violation("memory peaked at " + std::to_string(stats.memory.peak) +
                    " B, past the budget");
  }
  require(stats.open_snapshots == readers_.size(), "stats count the open readers");
  require(stats.space.live <= stats.space.total, "live space lies within the device");
}

}  // namespace deltaleaf::test
