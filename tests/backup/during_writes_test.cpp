#include <atomic>
#include <future>

#include "backup/fixture.h"

namespace deltaleaf::test {
namespace {

class BackupsDuringWrites : public BackupLayoutTest {};

// The hook runs between two parts of the backup, so the later ones are read from past segments.
TEST_P(BackupsDuringWrites, OneKeepsItsMomentWhileFlushesPassIt) {
  options_.twig_logs = TwigLogs::always;
  options_.page_size = 4 * kKiB;
  recreate();
  constexpr std::uint64_t kKeys = 8000;
  model_ = load(db_, kKeys, 150);
  must(add_backup(db_, folder_));
  for (std::uint64_t round = 0; round < 3; ++round) {
    for (int i = 0; i < 300; ++i) put(numbered_key(random_.below(kKeys)), random_.bytes(150));
    must(db_.merge(numbered_key(kKeys - 1), "+", kUnsynced));
    model_.trees[""][numbered_key(kKeys - 1)] += "+";
    remove_range(7000 + 10 * round, 7005 + 10 * round);
    const Model at_start = model_;
    int turns = 0;
    calls_.before = [&](std::string_view call) {
      if (call != "fsync" || ++turns > 2) return 0;
      for (int i = 0; i < 200; ++i) put(numbered_key(random_.below(kKeys)), random_.bytes(150));
      must(db_.checkpoint());
      return 0;
    };
    const std::uint64_t cuts = db_.stats().cuts;
    must(add_backup(db_, folder_));
    calls_.before = {};
    EXPECT_GT(db_.stats().cuts, cuts);
    require_contents(restored(folder_).snapshot(), at_start);
  }
  back_up();
}

TEST_P(BackupsDuringWrites, EachHoldsWholeCommitsOfAnotherThread) {
  options_.flush_threads = 2;
  options_.memory_budget = kMiB;
  recreate();
  constexpr std::uint64_t kPairs = 1500;
  model_ = load(db_, 2 * kPairs, 0);
  std::atomic<bool> stops = false;
  std::atomic<std::uint64_t> allowed = 0;
  std::atomic<std::uint64_t> commits = 0;
  // Each commit does the same to two keys that lie far apart.
  auto writer = std::async(std::launch::async, [&] {
    for (Random random(base_seed()); !stops; ++commits) {
      for (std::uint64_t seen = allowed; commits >= seen; seen = allowed) allowed.wait(seen);
      const std::uint64_t key = random.below(kPairs);
      const std::string value = random.bytes(random.one_in(50) ? 5000 : 200);
      const bool merges = random.one_in(3);
      WriteBatch batch;
      for (const std::uint64_t one : {key, key + kPairs}) {
        merges ? batch.merge(numbered_key(one), value) : batch.put(numbered_key(one), value);
      }
      must(db_.write(batch, kUnsynced));
      if (random.one_in(300)) must(db_.checkpoint());
    }
  });
  const auto allow = [&](std::uint64_t more) {
    allowed = commits + more;
    allowed.notify_all();
  };
  const auto check = [&](const Db& copy) {
    const Records records = read_records(copy.cursor());
    require(records.size() == 2 * kPairs, "a backup has every key");
    for (std::uint64_t key = 0; key < kPairs; ++key) {
      require(records.at(numbered_key(key)) == records.at(numbered_key(key + kPairs)),
              "a backup has whole commits");
    }
  };
  // The writer must end before a failure can be reported.
  EXPECT_NO_THROW({
    for (int round = 0; round < 8; ++round) {
      allow(700);
      const std::string stream = round % 4 == 3 ? stream_of(db_) : "";
      must(add_backup(db_, folder_));
      check(stream.empty() ? restored(folder_) : restored_stream(stream));
    }
  });
  stops = true;
  allow(2);
  writer.get();
  EXPECT_GT(commits, 0);
  model_ = read_model(db_.snapshot());
  back_up();
}

TEST_P(BackupsDuringWrites, AStreamThatWaitsHoldsUpNoCheckpoint) {
  for (std::uint64_t i = 0; i < 6; ++i) {
    must(db_.put(numbered_key(i), stamped_value(i, 200'000), {.ttl = std::chrono::hours(1)}));
  }
  std::future<Status> checkpoint;
  std::uint64_t waits = 0;
  must(write_backup_stream(db_, [&](std::string_view) -> Status {
    checkpoint = std::async(std::launch::async, [&] {
      const Status put = db_.put("later", "value", kUnsynced);
      return put ? db_.checkpoint() : put;
    });
    ++waits;
    if (checkpoint.wait_for(std::chrono::seconds(60)) == std::future_status::ready) {
      return checkpoint.get();
    }
    return Error(ErrorCode::io, "the checkpoint waits for the stream");
  }));
  EXPECT_GE(waits, 6);
}

INSTANTIATE_TEST_SUITE_P(, BackupsDuringWrites, kBothLayouts, name_of_layout);

}  // namespace
}  // namespace deltaleaf::test
