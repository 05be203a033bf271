#include <thread>

#include "support/store_fixture.h"
#include "support/threads.h"

namespace deltaleaf::test {
namespace {

constexpr std::uint64_t kAccounts = 200;
constexpr std::uint64_t kOpeningBalance = 1000;
constexpr unsigned kTellers = 6;

/// Half the accounts are in a named tree. Padding spreads them over many leaves.
class Transfers : public StoreTest {
 protected:
  void SetUp() override {
    options_.flush_threads = 3;
    reopen();
    savings_ = must(db_.create_tree("savings"));
    for (std::uint64_t account = 0; account < kAccounts; ++account) {
      must(db_.put(tree_of(account), numbered_key(account), balance(kOpeningBalance)));
    }
  }

  [[nodiscard]] Tree tree_of(std::uint64_t account) const {
    return account % 2 == 0 ? Tree{} : savings_;
  }

  static std::string balance(std::uint64_t amount) {
    return stamped_value(amount, amount % 50 == 1 ? 6000 : 700);
  }

  /// False after a conflict.
  bool transfer(Random& random) {
    Transaction transaction = db_.begin_transaction();
    const auto add = [&](std::uint64_t account, std::uint64_t amount) {
      const std::string key = numbered_key(account);
      const auto old = number_of(must(transaction.get(tree_of(account), key)).value_or(""));
      must(transaction.put(tree_of(account), key, balance(old + amount)));
    };
    const std::uint64_t amount = random.below(100);
    add(random.below(random.one_in(2) ? 3 : kAccounts), -amount);
    if (random.one_in(4)) std::this_thread::sleep_for(std::chrono::microseconds(20));
    add(random.below(kAccounts), amount);
    const Status status = transaction.commit({.sync = random.one_in(4)});
    if (!failed_with(status, ErrorCode::conflict)) must(status);
    return status.ok();
  }

  static void require_constant_total(const Snapshot& snapshot) {
    std::uint64_t total = 0;
    for (const auto& [name, records] : read_model(snapshot).trees) {
      for (const auto& [key, value] : records) total += number_of(value);
    }
    require(total == kAccounts * kOpeningBalance, "the total is constant");
  }

  /// Tellers and two auditors run until there have been `count` transfers, or the power is gone.
  void run_bank(std::uint64_t count) {
    const std::uint64_t seed = random_.next();
    std::atomic<std::uint64_t> done = 0;
    std::atomic<bool> stop = false;
    const auto work = [&](unsigned thread) {
      Random random(seed + thread);
      try {
        while (!stop && done < count) {
          if (thread < kTellers) {
            ++(transfer(random) ? done : conflicts_);
          } else {
            require_constant_total(db_.snapshot());
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
          }
        }
      } catch (const CallFailed&) {
        if (drive_->powered()) throw;
        stop = true;
      }
    };
    run_threads(kTellers + 2, work, &stop);
  }

  Tree savings_;
  std::atomic<std::uint64_t> conflicts_ = 0;
};

TEST_F(Transfers, TheTotalIsConstantInEverySnapshot) {
  const Snapshot opening = db_.snapshot();
  run_bank(workload_size("DELTALEAF_TEST_STEPS", 1500));
  EXPECT_GT(conflicts_, 0);
  require_constant_total(opening);
  reopen();
  require_constant_total(db_.snapshot());
}

TEST_F(Transfers, TheTotalIsConstantThroughPowerCuts) {
  for (std::uint64_t cuts = workload_size("DELTALEAF_TEST_KILLS", 12); cuts > 0; --cuts) {
    drive_->cut_power_at(random_.between(1, 150));
    run_bank(UINT64_MAX);
    options_.wal = cuts % 4 != 0;
    crash(Survival::random);
    require_constant_total(db_.snapshot());
    must(db_.verify());
  }
}

using WriteSkew = StoreTest;

TEST_F(WriteSkew, SomeoneAlwaysStaysOnCall) {
  constexpr unsigned kDoctors = 4;
  for (unsigned doctor = 0; doctor < kDoctors; ++doctor) must(db_.put(numbered_key(doctor), ""));
  std::atomic<int> refusals = 0;
  run_threads(kDoctors, [&](unsigned doctor) {
    const std::string key = numbered_key(doctor);
    for (int round = 0; round < 500; ++round) {
      Transaction transaction = db_.begin_transaction();
      const Records on_call = read_records(transaction.cursor());
      require(!on_call.empty(), "someone is on call");
      const bool may_leave = on_call.contains(key) && on_call.size() > 1;
      must(may_leave ? transaction.remove(key) : transaction.put(key, ""));
      std::this_thread::sleep_for(std::chrono::microseconds(20));
      const Status status = transaction.commit({.sync = round % 2 == 0});
      if (!failed_with(status, ErrorCode::conflict)) must(status);
      refusals += status ? 0 : 1;
    }
  });
  EXPECT_GT(refusals, 0);
}

}  // namespace
}  // namespace deltaleaf::test
