// One bad block costs its own range of keys and no more, and removing that range mends the store.
#include "support/store_fixture.h"
#include "support/superblock_fields.h"
#include "support/watched_device.h"

namespace deltaleaf::test {
namespace {

enum class Bad : std::uint8_t { log_block, page, twig, free_map_page, unreadable_page };

constexpr std::uint64_t kKeys = 12'000;
constexpr std::uint64_t kVictim = kKeys / 2;
constexpr std::size_t kValueSize = 400;
/// More than half of the keys that a twig can have below it.
constexpr std::uint64_t kTwigReach = 3000;

/// The parameters are what is bad, whether the WAL is on, and whether the leaf owns large values.
class DamagedRange : public StoreTest,
                     public testing::WithParamInterface<std::tuple<Bad, bool, bool>> {
 protected:
  static Bad bad() { return std::get<Bad>(GetParam()); }

  void SetUp() override {
    options_.page_size = 4 * kKiB;
    options_.log_blocks = 2;
    options_.wal = std::get<1>(GetParam());
    recreate();
    model_ = load(db_, kKeys, kValueSize);
    put(kVictim, std::get<2>(GetParam()) ? 20'000 : 20);
    reopen();
    block_ = choose_block();
    must(db_.close());
    sound_bytes_ = bad_bytes_ = read_blocks(*drive_, block_);
    if (bad() != Bad::unreadable_page) bad_bytes_[9] ^= 0x10;
    write_blocks(*drive_, block_, bad_bytes_);
    open();
  }

  /// Also sets the range of keys that lie behind the block.
  std::uint64_t choose_block() {
    const ExtentReport extent = must(db_.inspect(numbered_key(kVictim)));
    // A leaf's bounds can lie anywhere between its keys and its neighbours'.
    first_ = number_of(extent.page.records.front().key) - 1;
    end_ = number_of(extent.page.records.back().key) + 2;
    if (bad() == Bad::log_block) return extent.log.at(0).block;
    if (bad() == Bad::free_map_page) return first_free_map_page(*drive_);
    if (bad() != Bad::twig) return extent.page.block;
    first_ = kVictim - kTwigReach;
    end_ = kVictim + kTwigReach;
    return twig_block_of(kVictim, extent.page.block);
  }

  std::uint64_t twig_block_of(std::uint64_t number, std::uint64_t page_block) const {
    const auto copy = crashed_copy(*drive_, Survival::keep_all);
    const Db cold = must(Db::open(copy, read_only(options_)));
    std::vector<std::uint64_t> reads;
    copy->set_observer([&](const IoEvent& event) { reads.push_back(event.block); });
    must(cold.inspect(numbered_key(number)));
    const auto leaf = std::ranges::find(reads, page_block);
    require(leaf != reads.begin() && leaf != reads.end(), "a cold leaf is read after its twig");
    return *(leaf - 1);
  }

  void open() {
    const auto device = device_ = std::make_shared<WatchedDevice>(drive_);
    // As on a real drive, the block fails until it is written anew.
    device->before_read = [drive = drive_, block = block_,
                           bytes = bad_bytes_](const ReadRequest& request) -> Status {
      if (bad() != Bad::unreadable_page || block < request.block ||
          block >= request.block + request.buffer.size() / kBlockSize ||
          read_blocks(*drive, block) != bytes) {
        return {};
      }
      return Error(ErrorCode::io, "the medium has a bad sector");
    };
    db_ = must(Db::open(device, options_));
  }

  void put(std::uint64_t number, std::size_t size = kValueSize) {
    const std::string key = numbered_key(number);
    must(db_.put(key, model_.trees[""][key] = random_.bytes(size), kUnsynced));
  }

  /// The store may refuse it, with the cause.
  void try_put_behind_the_damage() {
    const std::string key = numbered_key(kVictim) + random_.bytes(2);
    const std::string value = random_.bytes(100);
    if (const Status status = db_.put(key, value); status) {
      model_.trees[""][key] = value;
    } else if (bad() == Bad::unreadable_page) {
      must_fail(status, ErrorCode::io, "bad sector");
    } else {
      must_fail(status, ErrorCode::corruption, std::to_string(block_));
    }
  }

  /// These fill the WAL and the buffer several times.
  void write_elsewhere() {
    for (int i = 0; i < 3000; ++i) {
      const std::uint64_t number = random_.below(kKeys - (end_ - first_));
      put(number < first_ ? number : number + (end_ - first_));
      if (i % 500 == 0) try_put_behind_the_damage();
    }
    must(db_.checkpoint());
  }

  void crash_and_open() {
    drive_ = crashed_copy(*drive_);
    open();
  }

  std::shared_ptr<WatchedDevice> device_;
  Model model_;
  std::uint64_t block_ = 0;
  std::uint64_t first_ = 0;
  std::uint64_t end_ = 0;
  std::string sound_bytes_;
  std::string bad_bytes_;
};

TEST_P(DamagedRange, OtherWritesGoOnAndNoAcknowledgedPutIsLost) {
  put(kVictim);
  write_elsewhere();
  crash_and_open();
  write_elsewhere();
  must(db_.close());

  if (read_blocks(*drive_, block_) == bad_bytes_) write_blocks(*drive_, block_, sound_bytes_);
  reopen();
  require_intact(model_);
  put(kVictim);
  reopen();
  require_intact(model_);
}

TEST_P(DamagedRange, RemovingTheRangeMendsTheStore) {
  put(kVictim);
  write_elsewhere();
  must(db_.remove_range({numbered_key(first_), numbered_key(end_)}));
  model_.apply({{Change::Kind::remove_range, "", numbered_key(first_), numbered_key(end_)}});
  require_intact(model_);
  put(kVictim);
  must(db_.checkpoint());
  crash_and_open();
  require_intact(model_);
}

TEST_P(DamagedRange, ShrinkingFreesWhatARemovalCouldNotCount) {
  const std::uint64_t elsewhere = must(db_.inspect(numbered_key(0))).page.block;
  const std::uint64_t twig = twig_block_of(0, elsewhere);
  const auto usual = device_->before_read;
  device_->before_read = [&](const ReadRequest& request) {
    return request.block == twig ? Error(ErrorCode::io, "a passing fault") : usual(request);
  };
  must(db_.remove_range({numbered_key(first_), numbered_key(end_)}));
  device_->before_read = usual;
  model_.apply({{Change::Kind::remove_range, "", numbered_key(first_), numbered_key(end_)}});
  must(db_.shrink());
  require_intact(model_);
}

TEST_P(DamagedRange, ACommitAsLargeAsTheWalGoesThrough) {
  put(kVictim);
  must(db_.checkpoint());
  const std::uint64_t before = db_.stats().checkpoints;
  constexpr std::uint64_t kCommits = 40;
  // A commit that waits for room for ever ends here.
  device_->before_flush = [this, limit = drive_->io_counts().flushes + 100 * kCommits]() -> Status {
    if (drive_->io_counts().flushes < limit) return {};
    return Error(ErrorCode::io, "the store takes checkpoints without end");
  };
  for (std::uint64_t commit = 0; commit < kCommits; ++commit) {
    WriteBatch batch;
    for (std::uint64_t i = 0; i < 100 + 5 * commit; ++i) {
      batch.put(numbered_key(i), random_.bytes(kValueSize));
    }
    must(db_.write(batch));
  }
  EXPECT_LT(db_.stats().checkpoints - before, 10 * kCommits);
  must(db_.close());
}

TEST_P(DamagedRange, ASyncedPutOutlivesACheckpointThatFailsAtAnyWrite) {
  const std::string key = numbered_key(kVictim);
  put(kVictim);
  must(db_.sync());
  for (int failing = 1, writes = 1; writes >= failing; ++failing) {
    SCOPED_TRACE("write " + std::to_string(failing));
    put(1);
    writes = 0;
    device_->before_change = [&]() -> Status {
      return ++writes == failing ? Error(ErrorCode::io, "a passing fault") : Status{};
    };
    const bool failed = !db_.checkpoint();
    device_->before_change = [] { return Status{}; };
    writes += failed ? 1 : 0;
    // This one takes a checkpoint without flushing what is pending.
    static_cast<void>(db_.remove_range({numbered_key(100), numbered_key(200)}));
    crash_and_open();
    const auto mended = crashed_copy(*drive_, Survival::keep_all);
    if (read_blocks(*mended, block_) == bad_bytes_) write_blocks(*mended, block_, sound_bytes_);
    require(must(must(Db::open(mended, options_)).get(key)) == model_.trees[""][key],
            "the put is still there");
  }
}

std::string name_of_damage(const testing::TestParamInfo<DamagedRange::ParamType>& test) {
  constexpr std::array kNames{"log_block", "page", "twig", "free_map_page", "unreadable_page"};
  const auto [bad, wal, large] = test.param;
  return std::string(kNames.at(static_cast<int>(bad))) + (wal ? "" : "_nowal") +
         (large ? "_large_value" : "");
}

INSTANTIATE_TEST_SUITE_P(Crash, DamagedRange,
                         testing::Combine(testing::Values(Bad::log_block, Bad::page, Bad::twig,
                                                          Bad::free_map_page, Bad::unreadable_page),
                                          testing::Bool(), testing::Bool()),
                         name_of_damage);

}  // namespace
}  // namespace deltaleaf::test
